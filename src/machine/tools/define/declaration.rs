//! What declaring a tool takes, and what follows from the declaration.

use super::arguments::{self, Tidied};
use super::{fillers, misuse, schema};
use crate::machine::error::{Result, ToolError};
use crate::machine::present::{AnyResult, Reply, ToolResult};
use crate::machine::query::{Call, Resources};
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
    Plan(Planned),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flag {
    /// In the `essential` set.
    Essential,
    /// Its result holds text that somebody else may have written.
    Untrusted,
    Destructive,
    Idempotent,
    /// It asks for the list of calendars again.
    Rediscovers,
    NeedsHistory,
    /// It exists only with CALDAV_EXTRA_TOOLS.
    Extra,
    /// A host that has MCP Apps draws its result.
    ShowsPage,
}

pub struct About {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub flags: &'static [Flag],
}

pub struct Tool {
    about: About,
    body: Body,
    make_input_schema: fn() -> Value,
    make_output_schema: fn() -> Value,
    input_schema: OnceCell<Value>,
    validator: OnceCell<Option<jsonschema::Validator>>,
}

pub struct Checked {
    /// Tidied and valid, without the token, and with the names of the ignored arguments under `ignored`.
    pub arguments: Value,
    /// The same whether `confirm_token` is blank, given or absent, which can change what other blanks mean.
    pub identity: Value,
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

    /// `has_page` if any tool shows one, which must then not be able to write.
    pub fn describe(&self, has_page: bool) -> Value {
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
        tool["outputSchema"] = schema::with_common_fields(
            (self.make_output_schema)(),
            self.is(Flag::Untrusted),
            self.writes(),
        );
        if self.is(Flag::ShowsPage) {
            tool["_meta"] = json!({"ui": {"resourceUri": PAGE_URI}});
        } else if has_page && self.writes() {
            tool["_meta"] = json!({"ui": {"visibility": ["model"]}});
        }
        tool
    }

    /// `tools` are all that exist.
    pub fn check(&self, given: Value, tools: &[Self]) -> Result<Checked> {
        let schema = self.input_schema();
        let Tidied {
            mut arguments,
            ignored,
        } = arguments::tidy(given.clone(), schema).map_err(|error| {
            misuse::with_way_out(error, &tools.iter().map(Self::name).collect::<Vec<_>>())
        })?;
        let validator = self
            .validator
            .get_or_init(|| jsonschema::draft202012::new(schema).ok());
        arguments::validate(
            &arguments,
            validator.as_ref().ok_or_else(ToolError::bug)?,
            schema,
        )?;
        let take_token = |arguments: &mut Value| arguments.as_object_mut()?.remove("confirm_token");
        let token = take_token(&mut arguments)
            .and_then(|token| Some(token.as_str()?.trim().trim_matches('"').to_owned()));
        arguments[fillers::IGNORED] = ignored.into();
        let mut identity = given;
        take_token(&mut identity);
        Ok(Checked {
            arguments,
            identity: arguments::tidy(identity, schema)?.arguments,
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

    /// The body of the machine that plans one call.
    pub fn planner(
        &self,
        resources: Resources,
        arguments: Value,
    ) -> impl FnOnce(Port) -> Boxed<Outcome> + use<> {
        let (body, tool, is_untrusted) = (self.body.clone(), self.name(), self.is(Flag::Untrusted));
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
                Body::Write(plan) => Outcome::Plan(Planned {
                    plan: plan(call.clone(), arguments).await?,
                    tool,
                    is_untrusted,
                    notes: call.take_notes(),
                    accounts: call.accounts().clone(),
                    lock: call.take_lock(),
                }),
            })
        };
        move |port| {
            Box::pin(async move {
                let body = async |call| outcome_of(call, arguments.clone()).await;
                Call::run(resources, port, tool, &arguments, reuse, body).await
            })
        }
    }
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

fn erase(result: impl ToolResult) -> Box<dyn AnyResult> {
    Box::new(result)
}
