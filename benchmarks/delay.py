"""A loopback relay that holds back each request: python benchmarks/delay.py PORT SECONDS"""

import asyncio
import sys
from contextlib import closing, suppress

import uvloop


async def carry(reader, writer, seconds):
    loop = asyncio.get_running_loop()
    with closing(writer), suppress(ConnectionError):
        while data := await reader.read(2**18):
            if seconds:
                loop.call_later(seconds, lambda at=data: writer.is_closing() or writer.write(at))
            else:
                writer.write(data)


async def main(port, seconds):
    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, far_writer, seconds), carry(far_reader, writer, 0))

    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]), float(sys.argv[2])))
