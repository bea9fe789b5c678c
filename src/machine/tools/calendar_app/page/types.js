// The shapes that the scripts share. A date is "2027-03-04", and a time of day is in minutes since midnight.

/**
 * @typedef {object} Row
 * @property {string} ref
 * @property {string} summary
 * @property {string} calendar The `short_name` of its calendar.
 * @property {string} [location]
 * @property {string} [status]
 * @property {string} [reply]
 * @property {boolean} [repeats]
 * @property {boolean} [overdue]
 * @property {string[]} [warnings]
 */

/** @typedef {{id: string, short_name?: string, name?: string, color?: string, warnings?: string[]}} CalendarLabel */
/** @typedef {{date: string, from: string, to: string}} ClockChange */

/**
 * @typedef {object} Picture One result of show_calendar.
 * @property {{date: string, events: (Row & {time: string})[]}[]} days
 * @property {(Row & {due: string})[]} [tasks]
 * @property {{ref: string, first: string, last: string}[]} [overhangs]
 * @property {CalendarLabel[]} calendars
 * @property {string} first_day
 * @property {string} last_day
 * @property {string} timezone
 * @property {string} local_now
 * @property {string} read_at
 * @property {ClockChange[]} [clock_changes]
 * @property {boolean} [incomplete]
 * @property {string[]} [notes]
 * @property {{next_cursor?: string}} [truncated]
 */

/** @typedef {{name?: string, email?: string, status?: string}} Person */

/**
 * @typedef {object} FullEntry What get_event and get_task add to a row.
 * @property {string} [description]
 * @property {string} [join_url]
 * @property {Person} [organizer]
 * @property {Person[]} [attendees]
 * @property {string[]} [categories]
 * @property {number} [percent_complete]
 * @property {string[]} [warnings]
 * @property {string[]} [lookalike_words]
 */

/** @typedef {{isError?: boolean, structuredContent?: unknown, content?: {text?: string}[]}} ToolResult */

/**
 * @typedef {object} HostContext
 * @property {string} [theme]
 * @property {string} [locale]
 * @property {{variables?: Record<string, string>}} [styles]
 * @property {{height?: number, maxHeight?: number}} [containerDimensions]
 */

/** @typedef {{date: string, minutes?: number}} Moment Without minutes, the whole day. */
/** @typedef {{start: number, end: number}} Span */

/**
 * @typedef {object} Entry An event or a task, with all its rows.
 * @property {"event" | "task"} kind
 * @property {Row} row
 * @property {Map<string, Span>} spans By date.
 * @property {Moment} first
 * @property {Moment} last
 */

/**
 * @typedef {object} Period
 * @property {"day" | "week" | "month"} unit
 * @property {string} first
 * @property {string} last
 * @property {string} [month] Its first day, if the period is the weeks of one month.
 */

/**
 * @typedef {object} Scene All that a layout draws.
 * @property {Period} period
 * @property {Entry[]} entries
 * @property {ClockChange[]} clockChanges
 * @property {string} today
 * @property {string} emptyDay What may be said of a day without entries.
 * @property {number} width
 * @property {number} height
 * @property {(entry: Entry) => void} openEntry
 * @property {(date: string) => void} listDay
 * @property {(date: string) => void} [goToDay]
 */
