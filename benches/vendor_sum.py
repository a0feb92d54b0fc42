"""PyTorch's sum of 2^28 Float32 on an NVIDIA GPU: the vendor-tuned mark for `make bench-kernels`."""

import statistics

import torch


def milliseconds(values: torch.Tensor) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    values.sum()  # keeps the GPU busy while the timed launch is queued
    start.record()
    values.sum()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


def main() -> None:
    values = torch.rand(2**28, device="cuda")
    torch.testing.assert_close(values.sum(), values.sum(dtype=torch.float64).float(), rtol=1e-5, atol=0)
    median = statistics.median(milliseconds(values) for _ in range(31))
    print(f"PyTorch {torch.__version__}, {torch.cuda.get_device_name()}: {median:.3f} ms")


if __name__ == "__main__":
    main()
