import { render } from "preact";
import { keepSignedIn, returnFromIssuer } from "./api/sign-in";
import { App } from "./app";
import { followTheme } from "./lib/theme";

followTheme();
keepSignedIn();
returnFromIssuer().then(() => render(<App />, document.body));
