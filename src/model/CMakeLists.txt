earmark_room(model USES Boost::json fmt::fmt Threads::Threads)
