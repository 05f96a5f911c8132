rules:
  - id: ruby-sql-injection
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: 'Pass the value apart from the text, as in `where(name: value)` or `where("name = ?", value)`.'
    keywords: [params, cookies]
    match:
      flow:
        from: [request]
        # A hash or an array is bound safely, so only a built string counts.
        text: '[a-zA-Z]'
        sinks:
          - call: '(.*\.)?(where|having|order|group|joins|find_by_sql|execute|exec_query|select_all)'
            arguments: [0]
            unless: '(where|having|find_by_sql)\(\s*[\[{]'
    examples:
      flagged:
        - User.where("name = '#{params[:name]}'")
        - |
          def index
            sql = "SELECT * FROM users"
            sql << " ORDER BY " + params[:sort] if params[:sort]
            User.find_by_sql(sql)
          end
      clean:
        - User.where("name LIKE ?", "%#{params[:name]}%")
        - |
          User.where("id = #{params[:id].to_i}")
        - |
          User.where(name: params[:name])
        - |
          def index
            return unless COLUMNS.include?(params[:sort])
            User.order("#{params[:sort]} DESC")
          end
