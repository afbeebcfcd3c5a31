"""A scriptable HTTP/2 server. It takes the answers of `replies.py` that are well-formed, and a `Reset`."""

import ssl
from dataclasses import dataclass

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.settings import SettingCodes
from hyperframe.frame import GoAwayFrame

from tests.support.replies import settle
from tests.support.server import Request, Server


@dataclass
class Reset:
    code: int


class Http2Server(Server):
    """It never answers where the script gives None. `to_http1` is all that a client without HTTP/2 is sent."""

    def __init__(self, tls: ssl.SSLContext, address="127.0.0.1", to_http1=b""):
        tls.set_alpn_protocols(["h2"])
        self.to_http1 = to_http1
        self.max_streams = 100
        self.says_goodbye = False  # with GOAWAY before its first reply on each connection
        super().__init__(address, tls=tls)

    def talk(self, connection):
        with self.tls.wrap_socket(connection, server_side=True) as secure:
            if secure.selected_alpn_protocol() == "h2":
                self._talk_http2(secure)
            elif secure.recv(65536):
                secure.sendall(self.to_http1)

    def _talk_http2(self, secure):
        h2 = H2Connection(
            H2Configuration(client_side=False, header_encoding="latin-1", normalize_outbound_headers=False)
        )
        h2.initiate_connection()
        h2.update_settings({SettingCodes.MAX_CONCURRENT_STREAMS: self.max_streams})
        secure.sendall(h2.data_to_send())
        requests, unsent = {}, {}
        while data := secure.recv(65536):
            for event in h2.receive_data(data):
                number = getattr(event, "stream_id", None)
                if isinstance(event, events.RequestReceived):
                    fields = dict(event.headers)
                    requests[number] = Request(fields[":method"], fields[":path"], fields, b"", 0.0, self)
                elif isinstance(event, events.DataReceived):
                    requests[number].body += event.data
                    h2.acknowledge_received_data(event.flow_controlled_length, number)
                elif isinstance(event, events.StreamReset):
                    unsent.pop(number, None)
                elif isinstance(event, events.StreamEnded) and not (self.says_goodbye and number > 1):
                    if self.says_goodbye:
                        secure.sendall(GoAwayFrame(last_stream_id=1).serialize())
                    unsent |= self._reply(h2, number, requests[number])
            for number in list(unsent):
                while size := min(len(unsent[number]), h2.local_flow_control_window(number), 16384):
                    h2.send_data(number, bytes(unsent[number][:size]))
                    unsent[number] = unsent[number][size:]
                if not unsent[number]:
                    h2.end_stream(number)
                    del unsent[number]
            secure.sendall(h2.data_to_send())

    def _reply(self, h2, number, request):
        """Sends the head, and returns the body by its stream."""
        self.log.append(request)
        answer = settle(self.routes.get(request.target, self.fallback), request)
        if isinstance(answer, Reset):
            h2.reset_stream(number, answer.code)
        if answer is None or isinstance(answer, Reset):
            return {}
        fields = {":status": answer.status, "content-type": answer.type, **dict(answer.headers)}
        h2.send_headers(number, [(name.lower(), str(value).encode("latin-1")) for name, value in fields.items()])
        return {number: memoryview(answer.body.encode() if isinstance(answer.body, str) else answer.body)}
