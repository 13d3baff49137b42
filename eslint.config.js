import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build"] },
  js.configs.recommended,
  { files: ["server/**"], languageOptions: { globals: { ...globals.browser, Chart: "readonly" } } },
];
