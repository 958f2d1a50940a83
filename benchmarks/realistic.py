"""Pages of the sizes, markup and compression that sites really send. They are made up, and the same in each run."""

import gzip
import json
import random
from pathlib import Path

PAGES = 150
MEDIAN_BYTES, SPREAD, MOST_BYTES = 110_000, 1.0, 2_500_000  # Before compression; the sizes are log-normal.
VOCABULARY = (
    "the of and to in for with on from by annual report city council water school museum library transport budget "
    "season ticket garden market river bridge history collection opening hours visit event family winter summer data "
    "survey results members project research local national service guide map route station harbour festival music"
)
WORDS = VOCABULARY.split()
MENU = ("Home", "News", "Events", "Shop", "About us", "Contact", "Log in", "Search", "Privacy", "Cookie settings")


def write_pages(folder: Path) -> None:
    """Each as it is and compressed, for nginx's `gzip_static`."""
    folder.mkdir()
    for number in range(PAGES):
        page = make_page(random.Random(number)).encode()
        (folder / f"{number}.html").write_bytes(page)
        (folder / f"{number}.html.gz").write_bytes(gzip.compress(page, 6))


def make_page(rng: random.Random) -> str:
    """Styles and scripts come first, then a long menu, and only then the text."""
    size = min(MOST_BYTES, MEDIAN_BYTES * rng.lognormvariate(0, SPREAD))
    shares = [rng.random() ** 2 * weight for weight in (1, 1.5, 1.5, 2)]
    styles, scripts, menu, state = (0.85 * size * share / sum(shares) for share in shares)
    title = _words(rng, 4).capitalize()
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title} | {_words(rng, 2)}</title>'
        f'<meta name="description" content="{_words(rng, 20)}"><style>{_fill(styles, _rule, rng)}</style>'
        f"<script>{_fill(scripts, _function, rng)}</script></head><body><header><nav><ul>"
        + "".join(f'<li><a href="/{_name(rng)}">{item}</a></li>' for item in MENU)
        + f"{_fill(menu, _menu_item, rng)}</ul></nav></header><main><article><h1>{title}</h1>"
        f"{_fill(max(2000, 0.15 * size), _paragraph, rng)}</article></main><footer>{_paragraph(rng)}</footer>"
        f'<script type="application/json">[{_fill(state, _record, rng)}null]</script></body></html>'
    )


def _fill(size, make_part, rng: random.Random) -> str:
    parts = []
    while size > 0:
        parts.append(make_part(rng))
        size -= len(parts[-1])
    return "".join(parts)


def _words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(WORDS, k=count))


def _name(rng: random.Random) -> str:
    return f"{rng.choice(WORDS)}-{rng.getrandbits(12):x}"


def _rule(rng: random.Random) -> str:
    return f".{_name(rng)}>a:hover{{margin:{rng.randrange(40)}px auto;color:#{rng.getrandbits(24):06x};display:flex}}"


def _function(rng: random.Random) -> str:
    name = f"f{rng.getrandbits(16):x}"
    return f'function {name}(e,t){{if(!e||e.length<{rng.randrange(99)})throw Error("{_words(rng, 3)}");return t(e)}}'


def _menu_item(rng: random.Random) -> str:
    icon = f'<svg viewBox="0 0 24 24"><path d="M{rng.random() * 24:.2f} {rng.random() * 24:.2f}h8v8z"/></svg>'
    link = f'<a class="menu__link" href="/{_name(rng)}/{_name(rng)}">{icon}<span>{_words(rng, 2)}</span></a>'
    return f'<li class="menu__item {_name(rng)}"><div class="menu__row">{link}</div></li>'


def _paragraph(rng: random.Random) -> str:
    return f'<p>{_words(rng, 45)} <a href="/{_name(rng)}">{_words(rng, 3)}</a> {_words(rng, 25)}.</p>\n'


def _record(rng: random.Random) -> str:
    return json.dumps({"id": f"{rng.getrandbits(48):x}", "title": _words(rng, 5), "image": f"/{_name(rng)}.webp"}) + ","
