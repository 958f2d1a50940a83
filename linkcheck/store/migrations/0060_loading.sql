-- Any trigger on insertion makes SQLite stage each statement's rows and journal its pages, which doubles the time to
-- load a list of many hosts. Whoever inserts rows that have a result adds them to run_counts.
DROP TRIGGER count_copied_result;
