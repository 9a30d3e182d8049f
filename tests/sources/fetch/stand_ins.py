"""Routes that answer as NLM and openFDA are documented to."""

import gzip
import io
import json
import random
import zipfile
from urllib.parse import urlencode

KEY = "made-up-key-123"


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("member.txt", content)
    return buffer.getvalue()


RELEASE = zipped(random.Random(0).randbytes(5000))


def release(edition, day, current, name=None):
    return {
        "fileName": name or f"umls-{edition}-metathesaurus-full.zip",
        "releaseVersion": edition,
        "releaseDate": day,
        "downloadUrl": f"stored/{edition}",
        "current": current,
    }


def serve_uts(services):
    listed = [release("2026AA", "2026-05-04", False), release("2026AB", "2026-11-02", True)]
    services.routes["/uts/releases"] = lambda request: (200, {}, listed)
    services.routes["/uts/download"] = lambda request: (
        (302, {"Location": f"/{request.query['url']}?apiKey={KEY}"}, b"")
        if request.query["apiKey"] == KEY
        else (401, {}, b"")
    )
    services.file("/stored/2026AB", RELEASE)


def record(key, code="FRN"):
    return {"mdr_report_key": str(key), "device": [{"device_report_product_code": code}]}


def serve_reports(services, records, total=None):
    def answer(request):
        limit, start = int(request.query["limit"]), int(request.query.get("search_after", 0))
        if limit >= 1000 and "Authorization" not in request.headers:
            return 403, {}, {"error": {"code": "API_KEY_MISSING"}}
        page = records[start : start + limit]
        if not page:
            return 404, {}, {"error": {"code": "NOT_FOUND"}}
        link = f"{services.address}/elsewhere?{urlencode(request.query | {'search_after': start + limit})}"
        meta = {"last_updated": "2026-12-01", "results": {"total": total or len(records)}}
        headers = {"Link": f'<{link}>; rel="next"'} if len(page) == limit and "sort" in request.query else {}
        return 200, headers, {"meta": meta, "results": page}

    services.routes["/openfda"] = answer


def keys(path):
    return [
        int(record["mdr_report_key"]) for record in json.loads(gzip.decompress(path.read_bytes()))["results"]
    ]
