"""Simulated students: clients without a browser that make its requests, so that hundreds fit on one machine."""

import json
import random
import secrets
from collections.abc import Collection, Iterator
from typing import Any

import aiohttp
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState

from explorer.core.query import split_link
from explorer.views.packing import read_header


class PlainClient:
    """A tab of an ordinary Streamlit app, which reruns its script over a websocket for each move."""

    def __init__(self, address: str, link: str, seed: int) -> None:
        self.address, self.rng, self.has_failed = address, random.Random(seed), False
        self.lacks_frames = False  # whether the server refused the frames of the last drag
        self.slug, query = split_link(link)
        self.keys = dict(query.keys)
        self._sliders: list[Any] = []
        self._widget_states: dict[str, WidgetState] = {}
        self._http = aiohttp.ClientSession()

    async def connect(self) -> None:
        """Open the websocket and run the script."""
        url = f"{self.address}/_stcore/stream"
        self._socket = await self._http.ws_connect(url, protocols=["streamlit"], max_msg_size=0)
        await self._rerun()

    async def close(self) -> None:
        """Close the tab."""
        await self._http.close()

    async def _rerun(self) -> None:
        request, sliders = BackMsg(), []
        request.rerun_script.page_name = self.slug
        request.rerun_script.widget_states.widgets.extend(self._widget_states.values())
        await self._socket.send_bytes(request.SerializeToString())
        while (frame := await self._socket.receive()).type == aiohttp.WSMsgType.BINARY:
            message = ForwardMsg.FromString(frame.data)
            self.has_failed |= message.delta.new_element.HasField("exception")
            if message.delta.new_element.HasField("slider"):
                sliders.append(message.delta.new_element.slider)
            if message.WhichOneof("type") == "script_finished":
                self._sliders = sliders
                return
        raise ConnectionError

    async def move_slider(self, excluded_keys: Collection[str] = ()) -> None:
        """Move one of the prior's sliders to a random stop, and wait for the answer."""
        slider = self.rng.choice(self._sliders[:2])
        value = round(slider.min + self.rng.randrange(200) * slider.step, 6)
        self._widget_states[slider.id] = WidgetState(id=slider.id, double_array_value={"data": [value]})
        await self._rerun()


def _iterate_specs(specs: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for spec in specs:
        yield spec
        yield from _iterate_specs(spec.get("children", []))


class ExplorerClient(PlainClient):
    """A tab of this app. `benchmarks/server_cpu.py` checks that a real browser makes the same requests."""

    def __init__(self, address: str, link: str, seed: int) -> None:
        super().__init__(address, link, seed)
        self.request_log: list[str] = []
        self._headers = {"X-Explorer-Tab": secrets.token_hex(16)}
        self._state: dict[str, Any] = {"tab_state": {}, "storage_reads": []}
        self._specs: list[dict[str, Any]] = []
        self._blob_ids: list[str] = []

    async def _post(self, path: str, body: bytes) -> bytes:
        self.request_log.append(path)
        async with self._http.post(f"{self.address}/explorer-api/{path}", data=body, headers=self._headers) as response:
            if response.status >= 500:
                raise ConnectionError
            return await response.read() if response.status == 200 else b""

    async def connect(self) -> None:
        """Load Streamlit's page, and then the view."""
        await super().connect()
        await self.request_page()

    async def close(self) -> None:
        """Close the tab, and tell the server."""
        try:
            await self._http.delete(f"{self.address}/explorer-api/tab", headers=self._headers)
        finally:
            await super().close()

    async def request_page(self, *edits: dict[str, Any]) -> None:
        """Send `edits`, and adopt the answer's state."""
        ranges = {spec["key"]: spec["range"] for spec in self._specs if spec["type"] == "Slider"}
        while True:
            fields = {"page": self.slug, "keys": self.keys, "edits": edits, "origin": self.address, "language": "en"}
            fields |= {"tab_state": self._state["tab_state"], "storage": dict.fromkeys(self._state["storage_reads"])}
            fields["options"] = {"slider_ranges": ranges, "known_blobs": self._blob_ids}
            content, message = await self._post("page", json.dumps(fields).encode()), {"status": None}
            while "status" in message:
                message, content = read_header(content), content[4 + int.from_bytes(content[:4], "little") :]
            if "needs_storage" not in message:
                break
            self._state["storage_reads"].append(message["needs_storage"])
        if "failure" in message:
            self.has_failed = True
        else:
            page, self._state, self.keys = read_header(content), message, message["keys"]
            self._specs, self._blob_ids = list(_iterate_specs(page["body"])), list(page["blobs"])

    async def move_slider(self, excluded_keys: Collection[str] = ()) -> None:
        """Fetch a random slider's frames, release it at a random stop, and wait for the answer."""
        slider = self.rng.choice(
            [one for one in self._specs if one["type"] == "Slider" and one["key"] not in excluded_keys]
        )
        self.lacks_frames = False
        for source in (spec.get("source") for spec in self._specs):
            if isinstance(source, dict) and slider["key"] in source["values"]:
                fields = {"page_id": self._state["page_id"], "plot": source["plot"], "slider": slider["key"]}
                self.lacks_frames |= not await self._post("frames", json.dumps(fields).encode())
        await self.request_page(
            {"changes": {slider["key"]: f"{self.rng.choice(slider['stops']):.14g}"}, "is_drag": True}
        )
