"""A question as the pages show it: its words, then a chip for each attachment, which opens."""

from html import escape

from meno.core.attachments import Attached, attached_in, words_of
from meno.core.fences import fenced
from meno.web.rendering.markdown import render_question


def _chip(one: Attached, pictures_at: str) -> str:
    """The composer's chips have the same form (templates/chat/parts.html)."""
    name, text, thumbnail = escape(one.name), "\n".join(one.lines), ""
    if one.picture_id:
        image = f'src="{pictures_at}/{one.picture_id}" data-picture="{one.picture_id}" loading="lazy"'
        thumbnail, body = f'<img {image} alt="">', f'<img {image} alt="{name}">'
    elif one.is_source:
        body = render_question(fenced(text, one.label))
    else:
        body = f'<pre class="attachment-text" tabindex="0" dir="auto">\n{escape(text)}</pre>'
    return (
        f'<details class="attachment" data-name="{name}"><summary>{thumbnail}'
        f'<span class="attachment-name" dir="auto">{name}</span> '
        f'<span class="attachment-detail">{escape(one.detail)}</span></summary>'
        f'<div class="attachment-body">{body}</div></details>'
    )


def render_message(message: str, pictures_at: str = "/api/pictures") -> str:
    if not (attached := attached_in(message)):
        return render_question(message)
    chips = "".join(_chip(one, pictures_at) for one in attached)
    return f'{render_question(words_of(message).rstrip())}<div class="attachments">{chips}</div>'
