//! Giving each calendar a colour that looks like no other's.

/// The colours for calendars that have none, or whose own looks like another calendar's.
const SPARES: [&str; 12] = [
    "#8b5cf6", "#e8710a", "#0d9488", "#db2777", "#2563eb", "#16a34a", "#b8a000", "#dc2626",
    "#0891d2", "#c026d3", "#8a5a44", "#6b7280",
];
/// Two colours that are nearer than this in Oklab are hard to tell apart as thin stripes.
const LEAST_DISTANCE: f64 = 0.07;
/// Two colours that are this far apart are told apart easily, so a greater distance is no better.
const AMPLE_DISTANCE: f64 = 0.12;

#[derive(Clone)]
struct Colour {
    hex: String,
    /// The hue and chroma in Oklab. Lightness is left out, as each theme evens it out.
    chroma: [f64; 2],
}

/// Gives each calendar a colour. `given` has the colours that their servers name, which may be any
/// text.
///
/// Each keeps its own unless an earlier one looks like it. The others get the first spare that
/// stands out, or the one that does so most. Once all spares are used, they come round again.
pub fn distinct(given: &[Option<String>]) -> Vec<String> {
    let (mut used, mut own) = (Vec::new(), Vec::new());
    for text in given {
        let colour = text.as_deref().and_then(Colour::parse);
        let colour = colour.filter(|colour| colour.distance(&used) >= LEAST_DISTANCE);
        own.push(colour.as_ref().map(|colour| colour.hex.clone()));
        used.extend(colour);
    }
    let mut spares: Vec<_> = SPARES.into_iter().filter_map(Colour::parse).collect();
    let mut spare_for = |place: usize| {
        let distances = spares.iter().map(|spare| spare.distance(&used)).enumerate();
        let best = distances.min_by(|(_, one), (_, other)| other.total_cmp(one));
        let Some((index, _)) = best else {
            return SPARES[place % SPARES.len()].to_owned();
        };
        let spare = spares.remove(index);
        used.push(spare.clone());
        spare.hex
    };
    let own = own.into_iter().enumerate();
    own.map(|(place, hex)| hex.unwrap_or_else(|| spare_for(place)))
        .collect()
}

impl Colour {
    /// Reads `#rgb`, `#rrggbb` or `#rrggbbaa`, and leaves out the opacity.
    fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('#')?.chars();
        let digits: Option<Vec<_>> = digits.map(|digit| digit.to_digit(16)).collect();
        let (channels, length) = match digits?[..] {
            [r, g, b] => ([r * 17, g * 17, b * 17], 4),
            [r, r2, g, g2, b, b2] | [r, r2, g, g2, b, b2, _, _] => {
                ([r * 16 + r2, g * 16 + g2, b * 16 + b2], 7)
            }
            _ => return None,
        };
        let [red, green, blue] = channels.map(|channel| match f64::from(channel) / 255.0 {
            value if value <= 0.04045 => value / 12.92,
            value => ((value + 0.055) / 1.055).powf(2.4),
        });
        let long = (0.4122 * red + 0.5363 * green + 0.0514 * blue).cbrt();
        let medium = (0.2119 * red + 0.6807 * green + 0.1074 * blue).cbrt();
        let short = (0.0883 * red + 0.2817 * green + 0.63 * blue).cbrt();
        Some(Self {
            hex: text.get(..length)?.to_owned(),
            chroma: [
                1.978 * long - 2.4286 * medium + 0.4506 * short,
                0.0259 * long + 0.7828 * medium - 0.8087 * short,
            ],
        })
    }

    /// How far it is from the nearest of the others. All ample distances count as the same.
    fn distance(&self, others: &[Self]) -> f64 {
        let [a, b] = self.chroma;
        let to = |other: &Self| (a - other.chroma[0]).hypot(b - other.chroma[1]);
        others.iter().map(to).fold(AMPLE_DISTANCE, f64::min)
    }
}
