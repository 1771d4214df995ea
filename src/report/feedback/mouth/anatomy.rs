//! The outlines of a head that faces left, cut down the middle. They were drawn for this program, by eye.
//!
//! A unit is about half a millimetre, and y grows downwards. A smooth curve is laid through each list of points.

pub type Outline<const POINTS: usize> = [[i16; 2]; POINTS];

/// The nose, the roof of the nasal passage and the back of the throat.
pub const SKULL: Outline<15> = [
    [50, 10],
    [42, 32],
    [26, 60],
    [14, 79],
    [15, 88],
    [24, 90],
    [36, 80],
    [54, 60],
    [86, 48],
    [130, 50],
    [168, 64],
    [191, 88],
    [198, 124],
    [199, 200],
    [203, 280],
];

/// From the root of the upper teeth, around the lip, to the nostril.
pub const UPPER_LIP: Outline<7> = [[54, 122], [51, 132], [44, 139], [34, 138], [29, 129], [34, 116], [35, 104]];
pub const UPPER_LIP_ROUND: Outline<7> = [[54, 122], [49, 134], [36, 143], [22, 143], [17, 133], [29, 119], [35, 104]];
pub const NASAL_FLOOR: Outline<4> = [[40, 97], [58, 89], [96, 87], [135, 89]];
pub const VELUM_RAISED: Outline<7> = [[165, 90], [190, 94], [197, 106], [195, 124], [190, 137], [183, 124], [166, 109]];
pub const VELUM_LOWERED: Outline<7> =
    [[158, 94], [175, 106], [183, 122], [185, 138], [181, 148], [175, 132], [162, 113]];
/// The hard palate and the ridge behind the upper teeth.
pub const PALATE: Outline<6> = [[140, 102], [112, 100], [92, 105], [80, 116], [69, 122], [61, 122]];
pub const UPPER_TOOTH: Outline<6> = [[58, 114], [66, 118], [66, 127], [60, 138], [55, 146], [53, 132]];

// These move with the jaw.
pub const LOWER_TOOTH: Outline<6> = [[72, 175], [64, 172], [60, 160], [62, 146], [67, 155], [73, 165]];
/// From the root of the lower teeth, around the lip, to the hollow above the chin.
pub const LOWER_LIP: Outline<6> = [[60, 170], [55, 157], [47, 148], [37, 149], [33, 159], [43, 174]];
/// From under the tongue to the lower teeth.
pub const MOUTH_FLOOR: Outline<3> = [[110, 170], [86, 174], [72, 166]];
pub const CHIN: Outline<4> = [[42, 190], [42, 206], [56, 219], [88, 222]];

// The lips reach these places wherever the jaw is.
pub const LOWER_LIP_ROUND: Outline<6> = [[61, 174], [54, 160], [38, 151], [24, 151], [21, 162], [41, 177]];
pub const LOWER_LIP_CLOSED: Outline<6> = [[61, 172], [54, 153], [46, 139], [35, 139], [31, 151], [43, 172]];
pub const LOWER_LIP_ON_TEETH: Outline<6> = [[61, 172], [60, 157], [57, 147], [47, 146], [41, 156], [46, 174]];

pub const NECK: Outline<3> = [[122, 236], [138, 254], [143, 280]];
/// Upwards: the front of the windpipe, and the epiglottis.
pub const LARYNX: Outline<6> = [[176, 280], [175, 250], [177, 230], [185, 207], [179, 209], [169, 223]];

/// From the tongue's root, along its base, to the front.
pub const TONGUE_BASE: Outline<3> = [[167, 219], [134, 208], [102, 188]];
/// The way of the air for a nasal sound.
pub const THROUGH_NOSE: Outline<7> = [[191, 160], [191, 120], [176, 86], [134, 70], [84, 68], [48, 81], [22, 102]];

/// The tongue from its underside, over the tip and the back, down to its root; and how far the jaw has dropped.
#[derive(Clone, Copy)]
pub struct Tongue(pub Outline<10>, pub i16);

// The corners of the vowel space.
pub const HIGH_FRONT: Tongue = Tongue(
    [[86, 173], [74, 164], [70, 151], [78, 134], [94, 116], [114, 109], [136, 116], [153, 137], [160, 168], [163, 198]],
    3,
);
pub const HIGH_BACK: Tongue = Tongue(
    [
        [97, 176],
        [87, 168],
        [88, 155],
        [101, 143],
        [118, 127],
        [138, 114],
        [160, 118],
        [174, 139],
        [175, 169],
        [170, 198],
    ],
    5,
);
pub const LOW_FRONT: Tongue = Tongue(
    [
        [95, 187],
        [81, 180],
        [77, 169],
        [88, 159],
        [104, 151],
        [124, 147],
        [146, 150],
        [164, 162],
        [174, 181],
        [174, 203],
    ],
    18,
);
pub const LOW_BACK: Tongue = Tongue(
    [
        [101, 192],
        [88, 186],
        [85, 176],
        [97, 170],
        [114, 164],
        [134, 155],
        [157, 153],
        [177, 165],
        [187, 184],
        [179, 205],
    ],
    20,
);

// Each of these touches its place.
pub const AT_TEETH: Tongue = Tongue(
    [[88, 176], [70, 158], [47, 153], [58, 144], [86, 135], [114, 131], [141, 134], [162, 150], [170, 175], [169, 200]],
    10,
);
pub const AT_RIDGE: Tongue = Tongue(
    [[88, 171], [79, 148], [66, 129], [77, 119], [94, 126], [116, 131], [141, 133], [162, 148], [170, 174], [169, 200]],
    2,
);
pub const BEHIND_RIDGE: Tongue = Tongue(
    [
        [90, 172],
        [83, 150],
        [75, 129],
        [85, 112],
        [100, 108],
        [120, 115],
        [142, 127],
        [160, 146],
        [167, 173],
        [167, 200],
    ],
    2,
);
pub const CURLED: Tongue = Tongue(
    [
        [92, 173],
        [94, 146],
        [88, 118],
        [97, 103],
        [108, 122],
        [125, 137],
        [148, 135],
        [167, 147],
        [176, 174],
        [172, 200],
    ],
    3,
);
pub const AT_PALATE: Tongue = Tongue(
    [[86, 172], [73, 163], [69, 148], [76, 125], [92, 106], [113, 101], [136, 111], [153, 134], [160, 167], [163, 198]],
    2,
);
pub const AT_VELUM: Tongue = Tongue(
    [
        [94, 175],
        [81, 167],
        [80, 156],
        [95, 143],
        [114, 124],
        [136, 105],
        [160, 107],
        [176, 130],
        [177, 165],
        [170, 198],
    ],
    6,
);
