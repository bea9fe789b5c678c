//! What declaring a tool takes, and what follows from the declaration.

use super::arguments::{self, Tidied};
use super::misuse::Misuse;
use super::validation::validate;
use super::{fillers, schema};
use crate::machine::error::{Result, ToolError};
use crate::machine::present::{AnyResult, Reply, ToolResult};
use crate::machine::query::{Call, Fallback, Resources};
use crate::machine::runtime::Port;
use crate::machine::source::Reuse;
use crate::machine::write::{Plan, Planned};
use crate::mcp::PAGE_URI;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::pin::Pin;
use std::rc::Rc;

/// Work that a tool has begun.
type Boxed<T> = Pin<Box<dyn Future<Output = Result<T>>>>;
/// A tool's function, which takes its arguments as JSON.
type Function<T> = Rc<dyn Fn(Call, Value) -> Boxed<T>>;

/// What a tool does when it is called.
#[derive(Clone)]
enum Body {
    /// It answers a question.
    Read(Function<Box<dyn AnyResult>>),
    /// It works out some writes, and the result to give once they are made.
    Write(Function<Plan<Box<dyn AnyResult>>>),
}

/// What a call has come to at the end of its planning.
pub enum Outcome {
    /// A read is done.
    Answer(Reply),
    /// A write is ready to be put to a person, or to be committed.
    Plan(Box<Planned>),
}

/// Something that is true of some tools and not of others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flag {
    /// It is in the set that the allow-list of tools calls `essential`.
    Essential,
    /// Its result holds text that somebody else may have written.
    Untrusted,
    /// It may overwrite or delete something, which hosts are told in `destructiveHint`.
    Destructive,
    /// Repeating a call changes nothing more, which hosts are told in `idempotentHint`.
    Idempotent,
    /// It asks the servers for their lists of calendars again.
    Rediscovers,
    /// It creates entries, in the default calendar if the call names no other.
    Creates,
    /// It undoes a change, which is the latest one if the call names no other.
    Undoes,
    /// It exists only if the history is on.
    NeedsHistory,
    /// It exists only if the extra tools are on.
    Extra,
    /// A host that has MCP Apps draws its result.
    ShowsPage,
}

/// What the catalog says about a tool.
pub struct About {
    pub name: &'static str,
    /// The name that a host shows to a person.
    pub title: &'static str,
    /// What a model reads to decide whether and how to call the tool.
    pub description: &'static str,
    pub flags: &'static [Flag],
}

/// A declared tool. Its schemas are made when they are first needed, to keep the start quick.
pub struct Tool {
    about: About,
    body: Body,
    make_input_schema: fn() -> Value,
    make_output_schema: fn() -> Value,
    input_schema: OnceCell<Value>,
    /// The compiled input schema. It holds `None` if that does not compile, which would be a bug.
    validator: OnceCell<Option<jsonschema::Validator>>,
}

/// A call's arguments once they have passed [`Tool::check`].
pub struct Checked {
    /// The tidied and valid arguments, without the token. The names of those that were taken for
    /// fillers are under `ignored`.
    pub arguments: Value,
    /// The arguments by which a repeated call is recognised. They are tidied without
    /// `confirm_token`, because a blank token can change what the other blanks mean.
    pub identity: Value,
    /// The `confirm_token`, with which a call brings a person's yes.
    pub token: Option<String>,
}

impl Tool {
    /// Declares a tool that only reads.
    pub fn read<A, R>(
        about: About,
        run: impl AsyncFn(&Call, A) -> Result<R> + Copy + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        R: ToolResult + JsonSchema,
    {
        Self::new::<A, R>(about, Body::Read(taking_json(run, erase)))
    }

    /// Declares a tool that writes. It returns a plan, and the engine carries that out.
    pub fn write<A, R>(
        about: About,
        run: impl AsyncFn(&Call, A) -> Result<Plan<R>> + Copy + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        R: ToolResult + JsonSchema,
    {
        Self::new::<A, R>(about, Body::Write(taking_json(run, |plan| plan.map(erase))))
    }

    fn new<A: JsonSchema, R: JsonSchema>(about: About, body: Body) -> Self {
        Self {
            about,
            body,
            make_input_schema: schema::input::<A>,
            make_output_schema: schema::output::<R>,
            input_schema: OnceCell::new(),
            validator: OnceCell::new(),
        }
    }

    pub fn name(&self) -> &'static str {
        self.about.name
    }

    pub fn writes(&self) -> bool {
        matches!(self.body, Body::Write(_))
    }

    pub fn is(&self, wanted: Flag) -> bool {
        self.about.flags.contains(&wanted)
    }

    fn input_schema(&self) -> &Value {
        self.input_schema.get_or_init(self.make_input_schema)
    }

    fn output_schema(&self) -> Value {
        let mut result = (self.make_output_schema)();
        schema::add_notes(&mut result);
        if self.writes() {
            schema::add_change_id(&mut result);
        }
        if self.is(Flag::Untrusted) {
            schema::add_untrusted_marks(&mut result);
        }
        result
    }

    /// Describes the tool for `tools/list`. `tools` are all that exist.
    pub fn describe(&self, tools: &[Self]) -> Value {
        let About {
            name,
            title,
            description,
            ..
        } = self.about;
        let mut tool = json!({
            "name": name,
            "title": title,
            "description": description,
            "annotations": {
                "readOnlyHint": !self.writes(),
                "destructiveHint": self.is(Flag::Destructive),
                "idempotentHint": !self.writes() || self.is(Flag::Idempotent),
                "openWorldHint": false,
            },
        });
        tool["inputSchema"] = self.input_schema().clone();
        tool["outputSchema"] = self.output_schema();
        if self.is(Flag::ShowsPage) {
            tool["_meta"] = json!({"ui": {"resourceUri": PAGE_URI}});
        } else if self.writes() && tools.iter().any(|tool| tool.is(Flag::ShowsPage)) {
            // This keeps the page from calling a tool that writes.
            tool["_meta"] = json!({"ui": {"visibility": ["model"]}});
        }
        tool
    }

    /// Tidies a call's arguments and checks them against the schema. `tools` are all that exist, so
    /// that a refusal can point to another one.
    pub fn check(&self, mut given: Value, tools: &[Self]) -> Result<Checked> {
        let schema = self.input_schema();
        let explain = |misuse: Misuse| {
            let names: Vec<_> = tools.iter().map(Self::name).collect();
            misuse.explain(&names)
        };
        let Tidied {
            mut arguments,
            ignored,
        } = arguments::tidy(given.clone(), schema).map_err(explain)?;
        let compile = || jsonschema::draft202012::new(schema).ok();
        let Some(validator) = self.validator.get_or_init(compile) else {
            return Err(ToolError::bug());
        };
        validate(&arguments, validator, schema)?;
        let token = take_token(&mut arguments);
        arguments[fillers::IGNORED] = ignored.into();
        take_token(&mut given);
        Ok(Checked {
            arguments,
            identity: arguments::tidy(given, schema).map_err(explain)?.arguments,
            token,
        })
    }

    /// Plans a write within a call that has begun. The arguments are from [`Tool::check`].
    pub async fn plan(&self, call: Call, arguments: Value) -> Result<Plan<Box<dyn AnyResult>>> {
        match &self.body {
            Body::Write(plan) => plan(call, arguments).await,
            Body::Read(_) => Err(ToolError::bug()),
        }
    }

    /// What the tool works on when a call names no entry, calendar or change.
    fn fallback(&self) -> Fallback {
        if self.is(Flag::Creates) {
            Fallback::DefaultCalendar
        } else if self.is(Flag::Undoes) {
            Fallback::LatestChange
        } else {
            Fallback::AllAccounts
        }
    }

    /// Makes the body of the machine that plans one call. The arguments are from [`Tool::check`].
    pub fn planner(
        &self,
        resources: Resources,
        arguments: Value,
    ) -> impl FnOnce(Port) -> Boxed<Outcome> + use<> {
        let (body, tool, is_untrusted) = (self.body.clone(), self.name(), self.is(Flag::Untrusted));
        let fallback = self.fallback();
        let reuse = if self.is(Flag::Rediscovers) {
            Reuse::Never
        } else {
            Reuse::Recent
        };
        let outcome_of = async move |call: Call, arguments: Value| {
            Ok(match &body {
                Body::Read(read) => Outcome::Answer(Reply {
                    result: read(call.clone(), arguments).await?,
                    is_untrusted,
                    change_id: None,
                    notes: call.take_notes(),
                }),
                Body::Write(plan) => Outcome::Plan(Box::new(Planned {
                    plan: plan(call.clone(), arguments).await?,
                    tool,
                    is_untrusted,
                    notes: call.take_notes(),
                    accounts: call.accounts().clone(),
                    lock: call.take_lock(),
                })),
            })
        };
        move |port| {
            Box::pin(async move {
                let body = async |call| outcome_of(call, arguments.clone()).await;
                Call::run(resources, port, &arguments, fallback, reuse, body).await
            })
        }
    }
}

/// Takes `confirm_token` out of the arguments, without the quotes that a model may have copied.
fn take_token(arguments: &mut Value) -> Option<String> {
    let token = arguments.as_object_mut()?.remove("confirm_token")?;
    Some(token.as_str()?.trim().trim_matches('"').to_owned())
}

/// Wraps a tool's typed function in one that takes JSON, and whose result goes through `convert`.
fn taking_json<A: DeserializeOwned + 'static, R: 'static, T: 'static>(
    run: impl AsyncFn(&Call, A) -> Result<R> + Copy + 'static,
    convert: fn(R) -> T,
) -> Function<T> {
    Rc::new(move |call, arguments| {
        Box::pin(async move {
            // The schema has passed the arguments, so a mismatch is between it and the type.
            let arguments = serde_json::from_value(arguments).map_err(|_| ToolError::bug())?;
            run(&call, arguments).await.map(convert)
        })
    })
}

/// Hides the type of a result, so that one list can hold all tools.
fn erase(result: impl ToolResult) -> Box<dyn AnyResult> {
    Box::new(result)
}
