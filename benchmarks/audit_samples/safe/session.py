import base64
import json


def load_session(request):
    raw = base64.b64decode(request.cookies["prefs"])
    prefs = json.loads(raw)
    return prefs.get("theme") == "dark"
