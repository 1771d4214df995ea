//! C4.5 on a user's table.
