import { render } from 'preact';
import './shell/theme.css';
import { App } from './shell/app.js';
import { adoptToken } from './shell/client.js';

adoptToken();
// A new link pasted into this tab changes only the fragment, which loads nothing.
addEventListener('popstate', () => adoptToken() && location.reload());
render(<App />, document.body);
