"""Uvicorn's HTTP parser, with the limit on a request's head that it lacks."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024


class BoundedProtocol(HttpToolsProtocol):
    """Counts what the parser holds back: the request line and headers, or a body's trailers."""

    _held = 0

    def data_received(self, data: bytes) -> None:
        while data and not self.transport.is_closing():
            if not (room := MAX_HEAD_BYTES - self._held):
                self.send_400_response(f"The URL and headers are over {MAX_HEAD_BYTES} bytes.")
                return
            piece, data = data[:room], data[room:]
            self._held += len(piece)
            super().data_received(piece)

    def on_headers_complete(self) -> None:
        self._held = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)
