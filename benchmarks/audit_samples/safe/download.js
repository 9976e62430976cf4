const express = require("express");
const app = express();

app.get("/manual", (req, res) => {
  const name = String(req.query.name);
  res.sendFile(name, { root: "/srv/manuals" });
});
