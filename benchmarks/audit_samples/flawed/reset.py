import random


def start_reset(user, mailer):
    token = str(random.randint(1000, 9999))
    user.save_reset_token(token, minutes=15)
    mailer.send(user.email, token)
