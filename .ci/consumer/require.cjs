const edgewise = require("edgewise");
const { SqliteSaver } = require("edgewise/sqlite");
const runSmokeTest = require("./smoke-test.cjs");

runSmokeTest(edgewise, SqliteSaver.fromConnString("require.db")).then(() => {
  console.log("Works with require.");
});
