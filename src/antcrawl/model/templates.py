"""Pages of one site share most of their markup, so each is compressed against a template cut from earlier ones.

On documentation sites this takes about 40% off, and is no slower. Every process makes its own templates and sends
them along with the bodies that need them, so nothing has to be agreed between processes or machines.
"""

import msgspec
import zstandard

from antcrawl.model.body import LEVEL, TEMPLATE_PREFIX, Body, body_from, digest_of, template_mark

_SAMPLES = 4
_HEAD, _TAIL = 12_000, 4_000  # These bytes of each sample are used, since the boilerplate is there.
_FIRST_TEMPLATE_AT, _GROWTH = 16, 4  # a new template whenever a host's count of pages has grown so many times
_MAX_HOSTS = 32


class _Host(msgspec.Struct):
    pages: int = 0
    renew_at: int = _FIRST_TEMPLATE_AT
    samples: list[bytes] = []
    template: tuple[Body, zstandard.ZstdCompressor] | None = None


class TemplateCompressor:
    def __init__(self, learns: bool = True) -> None:
        """`learns` is False for a refresh: templates are never deleted, so repeated runs would pile them up."""
        self._learns = learns
        self._hosts: dict[str, _Host] = {}  # most recently used last

    def body_from(self, data: bytes, host_name: str) -> Body:
        if not self._learns:
            return body_from(data)
        host = self._hosts.pop(host_name) if host_name in self._hosts else _Host()
        self._hosts[host_name] = host
        if len(self._hosts) > _MAX_HOSTS:
            del self._hosts[next(iter(self._hosts))]
        host.pages += 1
        if host.pages > host.renew_at - _SAMPLES:
            host.samples.append(data if len(data) <= _HEAD + _TAIL else data[:_HEAD] + data[-_TAIL:])
        if host.pages == host.renew_at:
            host.template = _template(b"".join(host.samples))
            host.samples, host.renew_at = [], host.renew_at * _GROWTH
        if host.template is None:
            return body_from(data)
        template, compressor = host.template
        return Body(digest_of(data), template_mark(template.digest) + compressor.compress(data), template=template)


def _template(text: bytes) -> tuple[Body, zstandard.ZstdCompressor]:
    body = body_from(text)
    body.digest = TEMPLATE_PREFIX + body.digest  # It is then not deleted along with a page's body.
    dictionary = zstandard.ZstdCompressionDict(text, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
    return body, zstandard.ZstdCompressor(level=LEVEL, dict_data=dictionary)
