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

/** @typedef {Row & {time: string, starts?: string, ends?: string}} EventRow */
/** @typedef {Row & {due: string}} TaskRow */

/**
 * @typedef {object} CalendarLabel
 * @property {string} id
 * @property {string} [short_name]
 * @property {string} [name]
 * @property {string} [account]
 * @property {string} [color]
 * @property {boolean} [feed]
 * @property {boolean} [not_busy]
 * @property {string[]} [warnings]
 */

/** @typedef {{date: string, from: string, to: string}} ClockChange */

/**
 * @typedef {object} Picture One result of show_calendar.
 * @property {{date: string, events: EventRow[]}[]} days
 * @property {TaskRow[]} [tasks]
 * @property {TaskRow[]} [overdue_tasks]
 * @property {number} [overdue_count]
 * @property {{ref: string, first: string, last: string}[]} [overhangs]
 * @property {CalendarLabel[]} calendars
 * @property {string} first_day
 * @property {string} last_day
 * @property {string} timezone
 * @property {string} local_now
 * @property {string} read_at
 * @property {ClockChange[]} [clock_changes]
 * @property {{from: string, to: string, seconds: number}[]} [utc_offsets]
 * @property {boolean} [incomplete]
 * @property {string[]} [notes]
 * @property {{next_cursor?: string}} [truncated]
 */

/** @typedef {{name?: string, email?: string, status?: string, is_self?: boolean}} Person */
/** @typedef {{value: string, tzid?: string, all_day: boolean}} Time */

/**
 * @typedef {object} FullEntry What get_event and get_task give.
 * @property {string} [summary]
 * @property {Time} [start]
 * @property {Time} [end]
 * @property {Time} [due]
 * @property {boolean} [overdue]
 * @property {boolean} [recurring]
 * @property {string} [location]
 * @property {string} [status]
 * @property {string} [url]
 * @property {string} [description]
 * @property {string} [join_url]
 * @property {Person} [organizer]
 * @property {Person[]} [attendees]
 * @property {string[]} [categories]
 * @property {number} [percent_complete]
 * @property {string[]} [warnings]
 * @property {string[]} [lookalike_words]
 * @property {string[]} [truncated_fields]
 */

/** @typedef {{isError?: boolean, structuredContent?: unknown, content?: {text?: string}[]}} ToolResult */

/**
 * @typedef {object} HostContext
 * @property {string} [theme]
 * @property {string} [locale]
 * @property {{variables?: Record<string, string>}} [styles]
 * @property {{height?: number, maxHeight?: number}} [containerDimensions]
 */

/**
 * @typedef {object} Moment
 * @property {string} date
 * @property {number} [minutes] Without them the moment stands for the whole day.
 * @property {string} [zone] The zone of its clock, if that is not the view's.
 */

/** @typedef {{start: number, end: number}} Span */

/**
 * @typedef {object} Entry An event or a task, with all its rows.
 * @property {"event" | "task"} kind
 * @property {Row} row
 * @property {Map<string, Span>} spans The part that it takes of each day, by date.
 * @property {Moment} first
 * @property {Moment} last
 */

/** @typedef {Pick<Entry, "kind" | "row"> & {first?: Moment, last?: Moment}} Described An entry that may have no time. */

/**
 * @typedef {object} Period
 * @property {"day" | "week" | "month"} unit
 * @property {string} first
 * @property {string} last
 * @property {string} [month] Its first day, if the period is the weeks of one month.
 * @property {string} [anchor] The day that was chosen, if the period was made around one.
 */

/**
 * @typedef {object} Scene All that a layout draws.
 * @property {Period} period
 * @property {Entry[]} entries
 * @property {{entries: Entry[], unlisted: number}} overdue
 * @property {ClockChange[]} clockChanges
 * @property {string} today
 * @property {string} emptyDay What may be said of a day without entries.
 * @property {number} width
 * @property {number} height
 * @property {boolean} isTouch
 * @property {(entry: Entry) => void} openEntry
 * @property {(date: string) => void} listDay
 * @property {(date: string) => void} [goToDay]
 */
