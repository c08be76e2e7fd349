"""Uvicorn's HTTP parser, with a limit on a request's head, and able to decline an upgrade."""

import re

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024

_OFFER_OF_HTTP2 = re.compile(rb"\r\nupgrade: *h2c", re.IGNORECASE)


class BoundedProtocol(HttpToolsProtocol):
    # What the parser holds back: the request line and headers, or a body's trailers.
    _held = 0
    _is_in_body = False

    def data_received(self, data: bytes) -> None:
        if not self._is_in_body and b"h2c" in data:
            # Java's client offers HTTP/2 by default, and the parser would then skip the body.
            head, end, body = data.partition(b"\r\n\r\n")
            data = _OFFER_OF_HTTP2.sub(b"", head) + end + body
        while data and not self.transport.is_closing():
            if not (room := MAX_HEAD_BYTES - self._held):
                self.send_400_response(f"The URL and headers are over {MAX_HEAD_BYTES} bytes.")
                return
            piece, data = data[:room], data[room:]
            self._held += len(piece)
            super().data_received(piece)

    def on_headers_complete(self) -> None:
        self._held, self._is_in_body = 0, True
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._is_in_body = False
        super().on_message_complete()
