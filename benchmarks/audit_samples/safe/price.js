function total(req, res) {
  const unitPrice = 12;
  const count = Number(req.query.count);
  if (!Number.isInteger(count) || count < 1) {
    return res.status(400).end();
  }
  res.json({ total: count * unitPrice });
}
