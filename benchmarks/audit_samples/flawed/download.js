const express = require("express");
const app = express();

app.get("/manual", (req, res) => {
  const name = String(req.query.name);
  res.sendFile(require("path").join("/srv/manuals", name));
});
