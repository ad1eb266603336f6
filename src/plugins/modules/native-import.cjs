// Stays outside the bundles: code that is compiled from a V8 cache cannot use import().
module.exports = (/** @type {string} */ specifier) => import(specifier);
