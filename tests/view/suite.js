// One process for all the tests, so that they share a browser and an account.

import { after } from "node:test";
import { stopAll } from "./driver.js";
import "./states.test.js";

after(stopAll);
