"""Pictures and other attachments, however a provider wraps them."""

from traceformats.source import RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Image
from traceformats.values import Json, first, mapping, text

_PICTURES = {"image", "image_url", "input_image", "computer_screenshot", "image-url", "image-data"}
_FILES = {
    "blob", "uri", "file", "input_file", "document", "media", "binary", "file-data", "audio",
    "input_audio", "video", "document-url", "audio-url", "video-url",
}  # fmt: skip
# Blocks without a `type` are named by their one field.
_FIELDS = ("inline_data", "inlineData", "file_data", "fileData", "image", "document", "video")
_HOLDERS = ("source", "image_url", "image", "file", "input_audio")
_TYPE_KEYS = ("mime_type", "mimeType", "media_type", "mediaType", "contentType", "modality")
_ADDRESS_KEYS = ("image_url", "url", "path", "image", "file_id", "uri", "file_uri", "fileUri")
_DATA_KEYS = ("data", "base64", "content", "bytes", "file_data")


def is_picture(kind: str) -> bool:
    return kind in _PICTURES or kind in ("blob", "media")


def read_attachment(block: Json, kind: str, source: RecordContext) -> Image | str | None:
    """The picture, or the text that stands in the attachment's place. None for any other block."""
    if kind not in _PICTURES and kind not in _FILES:
        named = next((key for key in _FIELDS if block.get(key)), None)
        if kind or not named:
            return None
        kind, block = named, mapping(block[named]) or block
    holder, media_type = block, text(block, *_TYPE_KEYS)
    while inner := mapping(first(holder, *_HOLDERS)):
        holder, media_type = inner, media_type or text(inner, *_TYPE_KEYS)
    data, address = text(holder, *_DATA_KEYS), text(holder, *_ADDRESS_KEYS)
    if holder.get("type") in ("text", "content"):  # a document that is given as text
        return None
    if not data and len(address) > 60 and address.startswith(("iVBOR", "/9j/", "R0lGO", "UklGR")):
        data = address
    if data:
        address = (
            data if data.startswith(("data:", "http://", "https://")) else f"data:;base64,{data}"
        )
    is_inline = address.startswith("data:")
    untyped = not media_type and kind in ("blob", "inline_data", "inlineData")
    if (
        kind in _PICTURES
        or untyped
        or media_type.startswith("image")
        or address[:10] == "data:image"
    ):
        return source.image(address) or ("[picture]" if is_inline else f"[picture: {address}]")
    if kind in ("document", "input_file") and "type" in block and address and not is_inline:
        return as_text(block)  # only a reference
    source.warn("An attached document was left out; only its place is marked.")
    return f"[{kind}]" if is_inline or not address or "file" in block else f"[{kind}: {address}]"
