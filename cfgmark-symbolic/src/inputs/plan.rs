//! Works out how a test can call a function.

use super::makers::Builder;
use super::*;
use crate::program::{Owner, Program, Ty, has_cfg};
use quote::ToTokens;

/// The ways to show a value that reach the different parts of a `fmt`.
const FORMATS: [&str; 6] = ["", "#", ">12", "<12", "^12", ".2"];

impl Plan {
    /// The error says why no test can.
    pub fn new(program: &Program, id: FunctionId) -> Result<Plan, String> {
        let function = &program.functions[id];
        let (signature, context) = (function.signature, function.context);
        if matches!(signature.safety, syn::Safety::Unsafe(_)) {
            return Err(
                "it is an `unsafe fn`, and a generated input could break its contract".into()
            );
        }
        if signature.asyncness.is_some() {
            return Err("it is `async`, and needs a runtime to run".into());
        }
        if context.owner.is_none() && program.module_of(context.scope) != context.scope {
            return Err("it is declared inside another function, where no test can name it".into());
        }
        let mut builder = Builder::new(program, context);
        let name = signature.ident.to_string();
        let (owner, of_trait) = match context.owner {
            None => (None, None),
            Some(Owner::Impl(own)) => {
                let syntax = program.impls[own].syntax;
                let of_trait =
                    syntax.trait_.as_ref().map(|it| builder.as_written(it.0.to_token_stream()));
                let written = || builder.as_written(syntax.self_ty.to_token_stream());
                (
                    Some(builder.type_path(&program.impls[own].self_ty).unwrap_or_else(written)),
                    of_trait,
                )
            }
            Some(Owner::Trait(own)) => {
                (Some("_".to_owned()), Some(program.traits[own].1.ident.to_string()))
            }
        };
        let last_name = |it: &String| {
            it.split('<')
                .next()
                .and_then(|it| it.rsplit("::").next())
                .unwrap_or_default()
                .to_owned()
        };
        let sign = match (&*name, of_trait.as_ref().map(last_name).as_deref()) {
            ("drop", Some("Drop")) => {
                return Err("it is a destructor, which no test can call".into());
            }
            ("fmt", Some("Display")) => Some(""),
            ("fmt", Some("Debug")) => Some("?"),
            _ => None,
        };

        let (mut parts, mut parameters) = (Vec::new(), Vec::new());
        for (at, (input, ty)) in
            signature.inputs.iter().zip(program.parameter_types(id)).enumerate()
        {
            let name = match input {
                syn::FnArg::Receiver(_) => "self".to_owned(),
                syn::FnArg::Typed(it) => match &*it.pat {
                    syn::Pat::Ident(it) => it.ident.to_string(),
                    _ => format!("argument_{}", at + 1),
                },
            };
            let shape = match (sign, at) {
                (Some(_), 1) => Shape::Int { ty: IntTy::USIZE, is_spelt: false },
                _ => builder
                    .shape(&ty)
                    .map_err(|ty| format!("cfgmark cannot build {ty} for `{name}`"))?,
            };
            parameters.push(builder.parameter(name, &ty, &shape, sign.is_some() && at == 1));
            parts.push(shape);
        }
        // A variable must not hide the function.
        for (variable, _) in
            parameters.iter_mut().filter_map(|it| it.variable.as_mut()).filter(|it| it.0 == name)
        {
            variable.push_str("_argument");
        }

        let has_self = matches!(signature.inputs.first(), Some(syn::FnArg::Receiver(_)));
        let all = holes(0..parts.len());
        let templates = match (sign, owner, of_trait) {
            (Some(sign), ..) => showings(sign),
            (_, None, _) => vec![format!("{name}({all})")],
            (_, Some(_), None) if has_self => {
                vec![format!("{{0}}.{name}({})", holes(1..parts.len()))]
            }
            (_, Some(owner), None) => vec![format!("{owner}::{name}({all})")],
            (_, _, Some(of_trait)) if has_self && !of_trait.contains('<') => {
                vec![format!("{of_trait}::{name}({all})")]
            }
            (_, Some(owner), Some(of_trait)) => {
                vec![format!("<{owner} as {of_trait}>::{name}({all})")]
            }
        };
        // A method call and `format!` borrow for themselves.
        if let (true, Some((_, prefix))) = (
            templates[0].starts_with("{0}.") || sign.is_some(),
            parameters.first_mut().and_then(|it| it.variable.as_mut()),
        ) {
            *prefix = "";
        }
        let makers = templates.into_iter().map(|template| Maker {
            parts: parts.clone(),
            template,
            meaning: Meaning::Opaque,
        });
        let returns = builder.returns(&program.return_type(context, &signature.output));
        Ok(Plan { arguments: Shape::Choice(makers.collect()), parameters, returns })
    }
}

/// The last writes into as many bytes as its second part says, and so can make the `fmt` fail.
fn showings(sign: &str) -> Vec<String> {
    let arguments = FORMATS.map(|it| format!("\"{{:{it}{sign}}}\", {{0}}").replace("{:}", "{}"));
    let cramped = format!(
        "std::io::Write::write_fmt(&mut &mut [0_u8; 256][..{{1}}], std::format_args!({})).is_ok()",
        arguments[0]
    );
    arguments.iter().map(|it| format!("format!({it})")).chain([cramped]).collect()
}

impl Builder<'_> {
    /// What follows a struct of the workspace's to name each field that a test can see, if it can see any.
    fn fields(&self, id: AdtId) -> Option<Vec<String>> {
        let own = &self.program.adts[id];
        let all = own
            .variants
            .first()
            .filter(|_| !own.is_enum && !self.program.is_library(own.context.scope))?
            .fields;
        let seen = all
            .iter()
            .zip(all.members())
            .filter(|it| self.can_see(own.context.scope, &it.0.vis) && !has_cfg(&it.0.attrs));
        Some(Vec::from_iter(seen.map(|it| format!(".{}", it.1.to_token_stream()))))
            .filter(|it| !it.is_empty())
    }

    fn returns(&self, ty: &Ty) -> Returns {
        let Ty::Adt(id, _) = *ty else {
            return if *ty == Ty::unit() || *ty == Ty::foreign("!") {
                Returns::Nothing
            } else {
                Returns::Value
            };
        };
        let own = &self.program.adts[id];
        let has_debug = own.derives("Debug") || self.program.impls_of(id, "Debug").next().is_some();
        match self.type_path(&Ty::Adt(id, Default::default())) {
            _ if has_debug || self.program.is_library(own.context.scope) => Returns::Value,
            Some(path) if own.is_enum => {
                let variants = own.variants.iter().filter(|it| !has_cfg(it.attributes));
                let rest = |fields: &syn::Fields| match fields {
                    syn::Fields::Unit => "",
                    syn::Fields::Unnamed(_) => "(..)",
                    syn::Fields::Named(_) => " { .. }",
                };
                Returns::Variants(
                    variants.map(|it| format!("{path}::{}{}", it.name, rest(it.fields))).collect(),
                )
            }
            _ => self.fields(id).map_or(Returns::Value, Returns::Fields),
        }
    }

    fn parameter(&self, name: String, ty: &Ty, shape: &Shape, is_left_out: bool) -> Parameter {
        let (inner, borrows) = match (ty, shape.borrows()) {
            (Ty::Ref { to, .. }, Some(is_mutable)) => (&**to, Some(is_mutable)),
            _ => (ty, None),
        };
        let variable = match inner {
            Ty::Adt(id, _) if name == "self" => {
                snake_case(&self.program.adts[*id].name.to_string())
            }
            _ if name == "self" => "value".to_owned(),
            _ => name.trim_start_matches('_').to_owned(),
        };
        let is_keyword = syn::parse_str::<syn::Ident>(&variable).is_err();
        let variable = if is_keyword { format!("the_{variable}") } else { variable };
        let prefix = borrows.map_or("", |is_mutable| if is_mutable { "&mut " } else { "&" });
        let watched = match inner {
            _ if borrows != Some(true) || is_left_out => Vec::new(),
            Ty::Adt(id, _) => self.fields(*id).unwrap_or_else(|| vec![String::new()]),
            _ => vec![String::new()],
        };
        let is_bound = name == "self" || !watched.is_empty();
        Parameter {
            name: if is_left_out { String::new() } else { name },
            variable: is_bound.then_some((variable, prefix)),
            watched,
        }
    }
}

impl Shape {
    /// Whether it is a reference, and then whether a mutable one.
    pub(super) fn borrows(&self) -> Option<bool> {
        match self {
            Shape::List { form: ListForm::Slice { is_mutable }, .. } => Some(*is_mutable),
            Shape::Choice(makers) => match makers[0].meaning {
                Meaning::Ref { is_mutable } => Some(is_mutable),
                _ => None,
            },
            _ => None,
        }
    }
}

fn snake_case(name: &str) -> String {
    let letters = name.chars().enumerate().flat_map(|(at, it)| {
        (at > 0 && it.is_uppercase()).then_some('_').into_iter().chain(it.to_lowercase())
    });
    letters.collect()
}
