import { render } from 'preact';
import './shell/theme.css';
import { App } from './shell/app.js';
import { adoptToken } from './shell/client.js';

adoptToken();
render(<App />, document.body);
