// The bundler collects the style sheets that a module imports.
declare module '*.css';
