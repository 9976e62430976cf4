import secrets


def start_reset(user, mailer):
    token = secrets.token_urlsafe(32)
    user.save_reset_token(token, minutes=15)
    mailer.send(user.email, token)
