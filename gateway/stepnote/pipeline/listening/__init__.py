"""Speech and subtitles, to timed words."""
