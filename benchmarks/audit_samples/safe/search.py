import subprocess


def is_mentioned(request):
    word = request.args["word"]
    done = subprocess.run(["grep", "-qF", "--", word, "news.txt"])
    return done.returncode == 0
