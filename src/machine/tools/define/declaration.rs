//! What declaring a tool takes, and what follows from the declaration.

use super::arguments::{self, Tidied};
use super::{fillers, misuse, schema};
use crate::machine::error::{Result, ToolError};
use crate::machine::query::{Call, Resources};
use crate::machine::runtime::Port;
use crate::machine::write::{Plan, Planned};
use crate::mcp::{Object, PAGE_URI};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::pin::Pin;
use std::rc::Rc;

type Boxed<T> = Pin<Box<dyn Future<Output = Result<T>>>>;
type Body = dyn Fn(Call, Value) -> Boxed<Plan<Result<Object>>>;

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
    writes: bool,
    body: Rc<Body>,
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
    pub fn read<A, R>(
        about: About,
        run: impl AsyncFn(&Call, A) -> Result<R> + Copy + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        R: Serialize + JsonSchema + 'static,
    {
        Self::write(about, async move |call: &Call, arguments| {
            run(call, arguments).await.map(Plan::answer)
        })
        .only_reading()
    }

    /// For a tool whose plans have no steps.
    #[must_use]
    pub fn only_reading(self) -> Self {
        Self {
            writes: false,
            ..self
        }
    }

    pub fn write<A, R>(
        about: About,
        run: impl AsyncFn(&Call, A) -> Result<Plan<R>> + Copy + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        R: Serialize + JsonSchema + 'static,
    {
        let body = move |call: Call, arguments: Value| -> Boxed<_> {
            Box::pin(async move {
                // The schema has passed them, so a mismatch is between it and the type.
                let arguments = serde_json::from_value(arguments).map_err(|_| ToolError::bug())?;
                Ok(run(&call, arguments)
                    .await?
                    .map(|result| Object::of(&result).ok_or_else(ToolError::bug)))
            })
        };
        Self {
            about,
            writes: true,
            body: Rc::new(body),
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
        self.writes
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
                "readOnlyHint": !self.writes,
                "destructiveHint": self.is(Flag::Destructive),
                "idempotentHint": !self.writes || self.is(Flag::Idempotent),
                "openWorldHint": false,
            },
        });
        tool["inputSchema"] = self.input_schema().clone();
        tool["outputSchema"] = schema::with_common_fields(
            (self.make_output_schema)(),
            self.is(Flag::Untrusted),
            self.writes,
        );
        if self.is(Flag::ShowsPage) {
            tool["_meta"] = json!({"ui": {"resourceUri": PAGE_URI}});
        } else if has_page && self.writes {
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

    /// Plans it within a call that has begun. The arguments are from [`Tool::check`].
    pub fn plan(&self, call: Call, arguments: Value) -> Boxed<Plan<Result<Object>>> {
        (self.body)(call, arguments)
    }

    /// The body of the machine that plans one call.
    pub fn planner(
        &self,
        resources: Resources,
        arguments: Value,
    ) -> impl FnOnce(Port) -> Boxed<Planned> + use<> {
        let (body, name, writes) = (Rc::clone(&self.body), self.name(), self.writes);
        let (rediscovers, is_untrusted) = (self.is(Flag::Rediscovers), self.is(Flag::Untrusted));
        move |port| {
            Box::pin(async move {
                let plan = async |call| body(call, arguments.clone()).await;
                let (call, plan) =
                    Call::run(resources, port, (name, &arguments), rediscovers, plan).await?;
                let plan = plan.map(move |result| {
                    let marked =
                        |result: Object| result.with("untrusted", true).with("source", "caldav");
                    if is_untrusted {
                        result.map(marked)
                    } else {
                        result
                    }
                });
                if writes || plan.steps.is_empty() {
                    Ok(call.end(name, plan))
                } else {
                    Err(ToolError::bug())
                }
            })
        }
    }
}
