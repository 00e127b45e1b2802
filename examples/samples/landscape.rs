//! Made-up photos of mountains: a sky, ridges that fade into haze, trees and perhaps a lake.

use fastrand::Rng;
use image::{Rgb, RgbImage};

type Colour = [f32; 3];

/// The top of the sky, the horizon, the sun and the land: by day, at dawn, at dusk and overcast.
const LIGHTS: [[Colour; 4]; 4] = [
    [[44., 104., 196.], [196., 220., 240.], [255., 252., 236.], [34., 72., 36.]],
    [[78., 108., 168.], [252., 204., 160.], [255., 238., 190.], [40., 50., 44.]],
    [[46., 44., 104.], [246., 136., 84.], [255., 214., 130.], [26., 20., 36.]],
    [[96., 124., 156.], [214., 222., 226.], [246., 246., 240.], [66., 70., 38.]],
];
const RIDGES: u64 = 4;

pub struct Landscape {
    seed: u64,
    light: [Colour; 4],
    sun: [f32; 2],
    /// Where the water begins, from 0 at the top to 1 at the bottom.
    shore: f32,
}

impl Landscape {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let sun = [0.1 + 0.8 * random.f32(), 0.1 + 0.25 * random.f32()];
        let shore = if seed.is_multiple_of(3) { 1.0 } else { 0.62 + 0.2 * random.f32() };
        Self { seed: random.u64(..) >> 8, light: LIGHTS[seed as usize % LIGHTS.len()], sun, shore }
    }

    /// With the camera turned to the right by `pan` of the picture's width.
    pub fn photo(&self, width: u32, pan: f32) -> RgbImage {
        let height = width / 4 * 3;
        RgbImage::from_fn(width, height, |x, y| {
            let (x, y) = (x as f32 / width as f32 + pan, y as f32 / height as f32);
            Rgb(self.colour_at(x, y).map(|level| level as u8))
        })
    }

    fn colour_at(&self, x: f32, y: f32) -> Colour {
        if y < self.shore {
            return (0..RIDGES)
                .fold(self.sky(x, y), |behind, ridge| self.ridge(ridge, x, y, behind));
        }
        let (depth, ripple) = (y - self.shore, self.noise(9, 12.0 * x, 150.0 * y) - 0.5);
        let mirrored = (self.shore - depth * (1.0 + 0.3 * ripple)).min(self.shore - 1e-3);
        mix(self.colour_at(x + 0.15 * depth * ripple, mirrored), [14., 36., 54.], 0.25 + depth)
    }

    fn sky(&self, x: f32, y: f32) -> Colour {
        let [top, horizon, sun, _] = self.light;
        let from_sun = (x - self.sun[0]).hypot(0.75 * (y - self.sun[1]));
        let clear = mix(mix(top, horizon, y / 0.55), sun, 1.5 * (-14.0 * from_sun).exp());
        let cloud = self.noise(8, 3.0 * x, 8.0 * y);
        mix(clear, mix(sun, horizon, 4.0 * (cloud - 0.6)), (4.0 * (cloud - 0.5)).min(0.85))
    }

    fn ridge(&self, ridge: u64, x: f32, y: f32, behind: Colour) -> Colour {
        let [top, horizon, sun, land] = self.light;
        let nearness = ridge as f32 / (RIDGES - 1) as f32;
        let relief = (0.7 - 0.35 * nearness) * (self.noise(ridge, 2.6 * x, 0.0) - 0.5);
        let trees = 0.05 * nearness.powi(3) * self.noise(7, 110.0 * x, 0.0);
        let below_crest = y - (self.shore * (0.48 + 0.42 * nearness) + relief - trees);
        if below_crest < 0.0 {
            return behind;
        }
        let rock = self.noise(ridge + 4, 22.0 * x + 9.0 * y, 16.0 * y);
        let snow = if ridge == 0 { 14.0 * (0.22 * rock - below_crest - 0.05) } else { 0.0 };
        let ground = mix(land.map(|level| level * (0.2 + 1.7 * rock)), sun, snow);
        let haze = (1.0 - nearness) * (0.5 + 1.2 * below_crest);
        mix(behind, mix(ground, mix(top, horizon, 0.55), haze), 400.0 * below_crest)
    }

    /// Smooth noise from 0 to 1, with detail at five scales.
    fn noise(&self, layer: u64, x: f32, y: f32) -> f32 {
        let at_scale = |octave: u64| {
            let [x, y] = [x, y].map(|place| (place + 8.0) * (1 << octave) as f32);
            let corner = |right: u64, down: u64| {
                let place =
                    (x as u64 + right) << 40 | (y as u64 + down) << 16 | layer << 8 | octave;
                Rng::with_seed(Rng::with_seed(self.seed ^ place).u64(..)).f32()
            };
            let [u, v] = [x, y].map(|place| place.fract().powi(2) * (3.0 - 2.0 * place.fract()));
            let row = |down| corner(0, down) * (1.0 - u) + corner(1, down) * u;
            (row(0) * (1.0 - v) + row(1) * v) / (2 << octave) as f32
        };
        (0..5).map(at_scale).sum()
    }
}

fn mix(a: Colour, b: Colour, share_of_b: f32) -> Colour {
    std::array::from_fn(|at| a[at] + (b[at] - a[at]) * share_of_b.clamp(0.0, 1.0))
}
