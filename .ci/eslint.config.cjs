// The compiler knows the browser's names, so it is left to find those that are not defined.
const { recommended } = require("@eslint/js").configs;

module.exports = [recommended, { rules: { "no-undef": "off", eqeqeq: "error", "no-var": "error", "prefer-const": "error" } }];
