// One program, so that all the flows share one browser.
import "./text";
import "./sign-in";
import "./browse";
import "./tags";
import "./finding";
import "./bulk";
import "./privileges";
import "./markup";
import "./size";
