"""Files in the shape of Common Crawl's: three WARC records a page, three WAT, and one WET."""

import gzip
import json


def record(kind, block, url=None):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Date: 2024-03-05T10:00:00Z\r\n"
    if url:
        head += f"WARC-Target-URI: {url}\r\n"
    return f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def crawl(pages):
    """WARC, WAT and WET as gzip members, for pages of (url, title, html, text or None)."""
    warc, wat, wet = ([record("warcinfo", b"format: WARC 1.0\r\n")] for _ in range(3))
    for url, title, html, text in pages:
        reply = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + html
        blocks = {"request": b"GET / HTTP/1.1\r\n\r\n", "response": reply, "metadata": b"ms: 9\r\n"}
        for kind, block in blocks.items():
            warc.append(record(kind, block, url))
            envelope = {"WARC-Header-Metadata": {"WARC-Type": kind}}
            if kind == "response":
                head = {"HTML-Metadata": {"Head": {"Title": title}}}
                envelope["Payload-Metadata"] = {"HTTP-Response-Metadata": head}
            compact = json.dumps({"Envelope": envelope}, separators=(",", ":"))
            wat.append(record("metadata", compact.encode(), url))
        if text is not None:
            wet.append(record("conversion", text.encode(), url))
    return [b"".join(gzip.compress(item, 6, mtime=0) for item in file) for file in (warc, wat, wet)]
