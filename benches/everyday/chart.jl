# The table as a chart: each back end's time against the plain loop's, on a logarithmic axis.

const LEFT, WIDTH, TOP, STEP = 170, 480, 62, 18
const OURS, STOCK = "#1f6feb", "#9a6700"

function draw(io::IO, rows::Vector{Row}, platform::String)::Nothing
    ratios = filter(!isnan, [1; [time / row.loop for row in rows for time in (row.ours, row.stock)]])
    low, high = floor(Int, log2(minimum(ratios))), ceil(Int, log2(maximum(ratios))) + 1
    place(ratio) = round(LEFT + WIDTH * (log2(ratio) - low) / (high - low); digits=1)
    text(x, y, anchor, words) = println(io, """<text x="$x" y="$y" text-anchor="$anchor">$words</text>""")
    line(x1, y1, x2, y2, color) = println(io, """<line x1="$x1" y1="$y1" x2="$x2" y2="$y2" stroke="$color"/>""")
    dot(x, y, color) = println(io, """<circle cx="$x" cy="$y" r="4.5" fill="$color"/>""")

    bottom = TOP + STEP * length(rows)
    println(io, """<svg xmlns="http://www.w3.org/2000/svg" width="$(LEFT + WIDTH + 20)" height="$(bottom + 20)" font-family="sans-serif" font-size="12">""")
    println(io, """<rect width="100%" height="100%" fill="white"/>""")
    text(10, 20, "start", "Processor time against a plain Julia loop, on $platform. Less is better.")
    for (x, color, label) in ((LEFT, OURS, "spirvgen"), (LEFT + 100, STOCK, "stock back end"))
        dot(x, 36, color)
        text(x + 10, 40, "start", label)
    end
    for power in low:high
        line(place(2.0^power), TOP - 10, place(2.0^power), bottom - 8, power == 0 ? "black" : "#e4e4e4")
        text(place(2.0^power), bottom + 8, "middle", power < 0 ? "1/$(2^-power)" : 2^power)
    end
    for (index, row) in enumerate(rows)
        y = TOP + STEP * (index - 1)
        text(LEFT - 12, y + 4, "end", row.name)
        if isnan(row.stock)
            text(LEFT + WIDTH, y + 4, "end", "stock fails")
        else
            line(place(row.ours / row.loop), y, place(row.stock / row.loop), y, "#999")
            dot(place(row.stock / row.loop), y, STOCK)
        end
        dot(place(row.ours / row.loop), y, OURS)
    end
    println(io, "</svg>")
end
