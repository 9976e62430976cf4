import base64
import pickle


def load_session(request):
    raw = base64.b64decode(request.cookies["prefs"])
    prefs = pickle.loads(raw)
    return prefs.get("theme") == "dark"
