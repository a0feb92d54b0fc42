//! Generated modules, each of which has more of one thing with every step.

type Shape = fn(usize) -> String;

pub const SHAPES: [(&str, Shape); 14] = [
    ("instructions", instructions),
    ("blocks", blocks),
    ("functions", functions),
    ("constants", constants),
    ("kernels", kernels),
    ("zeros in a variable", zeros),
    ("checks before one barrier", checks),
    ("barriers with live values", |steps| barriers(steps, "%x0")),
    ("the same, in the general form", |steps| barriers(steps, "%unknown")),
    ("exits that share a long tail", shared_tail),
    ("phis in one cycle", phis),
    ("conditionally stored variables", variables),
    ("checked loops", loops),
    ("callers of a barrier", callers),
];

const BARRIER: &str = "call void @_Z7barrierj(i32 3)\n";

/// One piece for each step, which is given its number and the next.
fn repeat(steps: usize, piece: impl Fn(usize, usize) -> String) -> String {
    (0..steps).map(|step| piece(step, step + 1)).collect()
}

/// The `body` turns `%x0` into `%x{steps}`, and may leave by `%fail`.
fn kernel(definitions: &str, body: &str, steps: usize) -> String {
    harness::module(&format!(
        "{definitions}declare void @_Z7barrierj(i32)\ndeclare i64 @_Z13get_global_idj(i32)\n\
         define spir_kernel void @kernel(ptr addrspace(1) %p, i64 %x0) {{\nentry:\n\
         %id = call i64 @_Z13get_global_idj(i32 0)\n%own = getelementptr i64, ptr addrspace(1) %p, i64 %id\n\
         {body}store i64 %x{steps}, ptr addrspace(1) %own\nret void\nfail:\nret void\n}}\n"
    ))
}

/// A bounds check that leaves by `exit`, and the load of `%v{i}` that it guards.
fn checked_load(i: usize, exit: &str) -> String {
    format!(
        "%i{i} = add i64 %id, {i}\n%ok{i} = icmp ult i64 %i{i}, %x0\nbr i1 %ok{i}, label %load{i}, label %{exit}\n\
         load{i}:\n%p{i} = getelementptr i64, ptr addrspace(1) %p, i64 %i{i}\n%v{i} = load i64, ptr addrspace(1) %p{i}\n"
    )
}

fn sum_of_loads(steps: usize) -> String {
    repeat(steps, |i, next| format!("%x{next} = add i64 %x{i}, %v{i}\n"))
}

fn instructions(steps: usize) -> String {
    let step =
        |i, next| format!("%a{i} = mul i64 %x{i}, %x0\n%b{i} = lshr i64 %a{i}, 7\n%x{next} = xor i64 %b{i}, %x{i}\n");
    kernel("", &repeat(steps, step), steps)
}

fn blocks(steps: usize) -> String {
    let step = |i, next| {
        format!(
            "br label %test{i}\ntest{i}:\n%c{i} = icmp ult i64 %x{i}, %x0\nbr i1 %c{i}, label %then{i}, label %join{i}\n\
             then{i}:\n%a{i} = mul i64 %x{i}, %x0\nstore i64 %a{i}, ptr addrspace(1) %p\nbr label %join{i}\n\
             join{i}:\n%x{next} = phi i64 [%a{i}, %then{i}], [%x{i}, %test{i}]\n"
        )
    };
    kernel("", &repeat(steps, step), steps)
}

fn functions(steps: usize) -> String {
    let function = |i, _| format!("define internal i64 @f{i}(i64 %x) {{\n%y = mul i64 %x, %x\nret i64 %y\n}}\n");
    let call = |i, next| format!("%x{next} = call i64 @f{i}(i64 %x{i})\n");
    kernel(&repeat(steps, function), &repeat(steps, call), steps)
}

fn constants(steps: usize) -> String {
    let global = |i, next| format!("@k{i} = private addrspace(1) constant [2 x i64] [i64 {i}, i64 -{next}]\n");
    let step = |i, next| {
        format!(
            "%i{i} = and i64 %x{i}, 1\n%p{i} = getelementptr i64, ptr addrspace(1) @k{i}, i64 %i{i}\n\
             %k{i} = load i64, ptr addrspace(1) %p{i}\n%x{next} = add i64 %k{i}, %x{i}\n"
        )
    };
    kernel(&repeat(steps, global), &repeat(steps, step), steps)
}

/// Each has a check before a barrier, and local memory of its own.
fn kernels(steps: usize) -> String {
    let other = |i, _| {
        format!(
            "@l{i} = internal addrspace(3) global i64 undef\n\
             define spir_kernel void @k{i}(ptr addrspace(1) %p, i64 %x0) {{\n%id = call i64 @_Z13get_global_idj(i32 0)\n\
             {}store i64 %v0, ptr addrspace(3) @l{i}\n{BARRIER}ret void\nfail:\nunreachable\n}}\n",
            checked_load(0, "fail")
        )
    };
    kernel(&repeat(steps, other), "", 0)
}

/// 12,500 bytes a step, and only the last is not zero.
fn zeros(steps: usize) -> String {
    let ty = format!("[{} x i8]", 12_500 * steps);
    let variable = format!("@g = addrspace(1) global {{ {ty}, i8 }} {{ {ty} zeroinitializer, i8 1 }}\n");
    let load = "%q = getelementptr i64, ptr addrspace(1) @g, i64 %x0\n%x1 = load i64, ptr addrspace(1) %q\n";
    kernel(&variable, load, 1)
}

/// All that they load is used after the barrier.
fn checks(steps: usize) -> String {
    kernel("", &(repeat(steps, |i, _| checked_load(i, "fail")) + BARRIER + &sum_of_loads(steps)), steps)
}

/// A check before each barrier, whose load is used after the last. A work-item that has left can follow the others
/// only if it knows what `decides` about them.
fn barriers(steps: usize, decides: &str) -> String {
    let start = format!(
        "%unknown = load i64, ptr addrspace(1) %own\n%go = icmp ne i64 {decides}, 0\n\
         br i1 %go, label %wait, label %start\nwait:\n{BARRIER}br label %start\nstart:\n"
    );
    kernel("", &(start + &repeat(steps, |i, _| checked_load(i, "fail") + BARRIER) + &sum_of_loads(steps)), steps)
}

fn shared_tail(steps: usize) -> String {
    let exits = repeat(steps, |i, _| checked_load(i, "tail") + BARRIER);
    let tail = repeat(steps, |i, next| format!("%x{next} = mul i64 %x{i}, %id\n"));
    kernel("", &format!("{exits}br label %tail\ntail:\n{tail}"), steps)
}

/// In each iteration every pointer moves to the next phi. Only the first starts as another than `%p`.
fn phis(steps: usize) -> String {
    let phi = |i, next| {
        let start = if i == 0 { "%own" } else { "%p" };
        format!("%q{i} = phi ptr addrspace(1) [{start}, %entry], [%q{}, %load0]\n", next % steps)
    };
    let body = format!(
        "br label %loop\nloop:\n{}{}{BARRIER}%x1 = load i64, ptr addrspace(1) %q1\n%again = icmp ne i64 %x1, 0\n\
         br i1 %again, label %loop, label %end\nend:\n",
        repeat(steps, phi),
        checked_load(0, "fail")
    );
    kernel("", &body, 1)
}

/// Each is set or not in the nest of branches that leads to a barrier, and read after it.
fn variables(steps: usize) -> String {
    let variable = |i, _| format!("%a{i} = alloca i64\nstore i64 0, ptr %a{i}\n");
    let set = |i, _| checked_load(i, "meet") + &format!("store i64 %v{i}, ptr %a{i}\n");
    let read = |i, next| format!("%w{i} = load i64, ptr %a{i}\n%x{next} = add i64 %x{i}, %w{i}\n");
    let [variables, sets, reads] = [repeat(steps, variable), repeat(steps, set), repeat(steps, read)];
    let check = checked_load(steps, "fail");
    kernel("", &format!("{variables}{sets}br label %meet\nmeet:\n{check}{BARRIER}{reads}"), steps)
}

/// A chain of calls, all of which must be inlined for the check at its end.
fn callers(steps: usize) -> String {
    let head = |i| format!("define internal void @f{i}(ptr addrspace(1) %p, i64 %x0, i64 %id) {{\n");
    let call = |i| format!("call void @f{i}(ptr addrspace(1) %p, i64 %x0, i64 %id)\n");
    let chain = repeat(steps, |i, next| head(i) + &call(next) + "ret void\n}\n");
    let last = format!("{}{}{BARRIER}ret void\nfail:\nunreachable\n}}\n", head(steps), checked_load(0, "fail"));
    kernel(&(chain + &last), &call(0), 0)
}

fn loops(steps: usize) -> String {
    let step = |i, next| {
        format!(
            "br label %before{i}\nbefore{i}:\nbr label %loop{i}\nloop{i}:\n\
             %n{i} = phi i64 [%id, %before{i}], [%m{i}, %body{i}]\n%s{i} = phi i64 [%x{i}, %before{i}], [%x{next}, %body{i}]\n\
             %ok{i} = icmp ult i64 %n{i}, %x0\nbr i1 %ok{i}, label %body{i}, label %fail\nbody{i}:\n\
             %x{next} = xor i64 %s{i}, %n{i}\n%m{i} = add i64 %n{i}, 256\n%more{i} = icmp slt i64 %m{i}, 4096\n\
             br i1 %more{i}, label %loop{i}, label %after{i}\nafter{i}:\n"
        )
    };
    kernel("", &(repeat(steps, step) + BARRIER), steps)
}
