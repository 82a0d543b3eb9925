//! Enums whose values users choose by name.

/// Lists an enum's values, for a command line and its help text.
pub trait OptionEnum: Copy + Send + Sync + 'static {
    const ALL: &'static [Self];

    /// The name in JSON and on the command line.
    fn as_str(self) -> &'static str;

    /// One line of help text.
    fn description(self) -> &'static str;
}

pub fn parse_option<T: OptionEnum>(text: &str) -> Result<T, String> {
    T::ALL.iter().copied().find(|value| value.as_str() == text).ok_or_else(|| {
        let names: Vec<_> = T::ALL.iter().map(|value| value.as_str()).collect();
        format!("{text:?} is not one of {}", names.join(", "))
    })
}

/// Defines an enum that implements [`OptionEnum`] and `FromStr`. A variant's one-line doc comment is its description.
macro_rules! define_option_enum {
    (
        $(#[$attribute:meta])*
        $name:ident { $(#[doc = $description:literal] $(#[$variant_attribute:ident])* $variant:ident = $text:literal,)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[serde(rename_all = "snake_case")]
        $(#[$attribute])*
        pub enum $name {
            $(#[doc = $description] $(#[$variant_attribute])* $variant,)*
        }

        impl $crate::methods::option_enum::OptionEnum for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),*];

            fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            fn description(self) -> &'static str {
                match self {
                    $(Self::$variant => $description.trim(),)*
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $crate::methods::option_enum::parse_option(text)
            }
        }
    };
}
pub(super) use define_option_enum;
