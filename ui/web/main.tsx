// This module starts the pages of `kplan ui` in the browser.
import { render } from 'preact';
import { takeToken } from './server.ts';
import { App } from './app.tsx';
import { applyTheme, storedTheme } from './state/theme.ts';
import './styles/index.css';

takeToken();
applyTheme(storedTheme());
render(<App />, document.getElementById('app') ?? document.body);
