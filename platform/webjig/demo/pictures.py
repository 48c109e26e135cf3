"""Drawings of the goods, as SVG."""

from webjig.demo.goods import Good

# The body, its shaded parts, and its trim.
_COLOURS = {
    "Copper": ("#cf7a45", "#a0532a", "#4a3328"),
    "Enamel": ("#3f8f8b", "#2b6a68", "#e3a83b"),
    "Steel": ("#aab4bd", "#7b8792", "#39434c"),
}
_BACKGROUNDS = {"Kitchen": "#f6e9d8", "Garden": "#e2ecd9", "Study": "#e1e7f0"}
_STYLE = (
    ".b{{fill:{0}}}.s{{fill:{1}}}.t{{fill:{2}}}.w{{fill:#fffdf7}}.y{{fill:#ffd975}}"
    ".l,.m,.g{{fill:none;stroke-linecap:round;stroke-linejoin:round}}"
    ".l{{stroke:{1};stroke-width:5}}.m{{stroke:{2};stroke-width:6}}.g{{stroke:#fff8;stroke-width:3}}"
)
# On a canvas of 160 by 120, with the floor at 102.
_DRAWINGS = {
    "kettle": '<path class="m" d="M60 52c-4-40 44-40 40 0"/><path class="s" d="M106 84l20-34-9-3-17 18z"/>'
    '<path class="b" d="M48 100c-4-30 8-52 32-52s36 22 32 52z"/><path class="s" d="M47 95h66v7H47zM66 51q14-13 28 0z"/>'
    '<circle class="t" cx="80" cy="41" r="4"/><path class="g" d="M57 84q0-16 9-24"/>',
    "teapot": '<path class="l" d="M52 62c-26-10-26 28 2 26"/><path class="s" d="M106 88q17-6 24-38h-9q-4 14-15 16z"/>'
    '<ellipse class="b" cx="80" cy="74" rx="32" ry="27"/><path class="s" d="M63 97h34v5H63zM64 51q16-15 32 0z"/>'
    '<circle class="t" cx="80" cy="40" r="4"/><path class="g" d="M57 74q1-11 10-16"/>',
    "colander": '<path class="l" d="M42 56H28v8h16M118 56h14v8h-16"/><path class="s" d="M66 90h28l6 12H60z"/>'
    '<path class="b" d="M40 50h80c0 58-80 58-80 0z"/><rect class="s" x="37" y="46" width="86" height="6" rx="3"/>'
    '<path class="m" style="stroke-width:4;stroke-dasharray:0 10" d="M55 62h51M60 72h41M70 82h21"/>',
    "ladle": '<path class="l" d="M84 80l24-56q5-9 13-3"/><path class="m" d="M97 50l10-24"/>'
    '<path class="b" d="M40 76h48c0 35-48 35-48 0z"/><ellipse class="s" cx="64" cy="76" rx="24" ry="5"/>'
    '<path class="g" d="M48 86q3 7 10 9"/>',
    "trowel": '<g transform="rotate(40 80 62)"><path class="b" d="M63 58h34q2 34-17 54-19-20-17-54z"/>'
    '<path class="l" d="M80 40v38"/><rect class="t" x="73" y="10" width="14" height="36" rx="7"/>'
    '<path class="g" d="M69 66q0 14 4 24"/></g>',
    "lantern": '<circle class="l" cx="80" cy="22" r="8"/><path class="w" d="M62 46h36l-3 48H65z"/>'
    '<path class="y" d="M80 56q14 18 0 24-14-6 0-24z"/><path class="t" d="M75 81h10v13H75z"/>'
    '<path class="l" d="M62 46l3 48M98 46l-3 48"/><path class="b" d="M54 47l19-18h14l19 18zM58 93h44v9H58z"/>',
    "watering can": '<path class="l" d="M54 58c-26-4-26 32-2 32M62 52c0-26 32-26 32 0M102 90l26-40"/>'
    '<path class="t" d="M119 46l13-12 8 18-16 2z"/><path class="b" d="M54 50h48l4 52H50z"/>'
    '<path class="s" d="M53 60h50v4H53zM51 90h54v4H51z"/><path class="g" d="M61 70l-1 14"/>',
    "bird feeder": '<path class="l" d="M80 12v20"/><path class="w" d="M66 46h28v48H66z"/>'
    '<path class="y" d="M66 62h28v32H66z"/><circle class="t" cx="80" cy="76" r="5"/>'
    '<path class="b" d="M50 50l30-22 30 22zM46 93h68l-6 9H52z"/>'
    '<path class="s" d="M97 80l5-3q5-7 10 1l14 3-8 6q-10 11-16-5z"/>',
    "desk lamp": '<path fill="#ffd97566" d="M88 56l28-14 22 60H84z"/><path class="l" d="M58 98L46 60l42-32"/>'
    '<circle class="y" cx="102" cy="50" r="7"/><path class="b" d="M84 58c-12-40 20-50 36-18zM38 102q20-18 40 0z"/>'
    '<circle class="t" cx="46" cy="60" r="5"/>',
    "bookend": '<path fill="#b5483f" d="M70 34h14v68H70z"/><path fill="#e2b64f" d="M85 44h12v58H85z"/>'
    '<path fill="#44618c" d="M98 42l13-3 15 60-13 3z"/><path class="g" d="M74 44h6M74 50h6M89 54h4"/>'
    '<path class="b" d="M64 56v42H36q2-36 28-42z"/><path class="s" d="M62 48h7v54H32v-6h30z"/>',
    "pen tray": '<path class="s" d="M32 78l12-10h72l12 10z"/><path class="m" d="M52 78l62-30"/>'
    '<path class="y" d="M100 80L54 46l-10-3 6 9 40 30z"/><path class="b" d="M30 78h100l-7 24H37z"/>'
    '<path class="g" d="M41 86h30"/>',
    "letter rack": '<path class="s" d="M42 102V48q38-22 76 0v54z"/><path class="w" d="M50 48l58-6 4 40-58 6z"/>'
    '<path class="l" style="stroke-width:1.5" d="M51 49l30 18 26-24"/>'
    '<path class="b" d="M38 102V68q42 18 84 0v34z"/><circle class="t" cx="80" cy="89" r="4"/>',
}


def picture_of(good: Good) -> str:
    material, _, kind = good.title.partition(" ")
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="480" height="360" viewBox="0 0 160 120">'
        f"<style>{_STYLE.format(*_COLOURS[material])}</style>"
        f'<path fill="{_BACKGROUNDS[good.category]}" d="M0 0h160v120H0z"/>'
        f'<ellipse fill="#0002" cx="80" cy="103" rx="50" ry="4"/>{_DRAWINGS[kind]}</svg>'
    )
