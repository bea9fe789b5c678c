// One process for all the tests, so that they share a browser and an account.

import { after } from "node:test";
import { stopAll } from "./driver.js";
import "./accounts.test.js";
import "./details.test.js";
import "./freshness.test.js";
import "./gaps.test.js";
import "./host.test.js";
import "./keyboard.test.js";
import "./layout.test.js";
import "./locale.test.js";
import "./navigation.test.js";
import "./overlaps.test.js";
import "./rules.test.js";
import "./states.test.js";

after(stopAll);
