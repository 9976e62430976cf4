def count_orders(db):
    return db.execute("SELECT count(*) FROM orders").fetchone()[0]


def orders_of(db, customer):
    rows = db.execute(f"SELECT id FROM orders WHERE customer = '{customer}'")
    return rows.fetchall()
