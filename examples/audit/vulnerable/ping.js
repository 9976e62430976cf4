const { exec } = require("child_process");

module.exports = (request, response) => {
  exec("ping -c 1 " + request.query.host, (error, output) => response.send(output));
};
