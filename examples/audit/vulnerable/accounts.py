def find_account(db, name):
    return db.execute("SELECT * FROM accounts WHERE name = '" + name + "'").fetchone()
