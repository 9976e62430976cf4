import subprocess


def is_mentioned(request):
    word = request.args["word"]
    done = subprocess.run("grep -q " + word + " news.txt", shell=True)
    return done.returncode == 0
