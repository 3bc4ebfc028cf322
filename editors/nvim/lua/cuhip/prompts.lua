-- The server's questions and messages, through `vim.ui` and `vim.notify`.

local M = {}

---Waits for a `vim.ui` function, which may answer at once or later. Neovim runs the handler of a
---server's request in a coroutine.
---@param ask fun(answer: fun(value: any))
---@return any
function M.await(ask)
  local thread = coroutine.running()
  ask(vim.schedule_wrap(function(value)
    coroutine.resume(thread, value)
  end))
  return coroutine.yield() or vim.NIL
end

---@param question { title: string, items: { label: string, detail?: string }[] }
---@return integer|vim.NIL
function M.pick(question)
  local function format_item(item)
    local has_detail = type(item.detail) == 'string' and item.detail ~= ''
    return has_detail and ('%s  (%s)'):format(item.label, item.detail) or item.label
  end
  return M.await(function(answer)
    local options = { prompt = question.title, format_item = format_item, kind = 'cuhip' }
    vim.ui.select(question.items, options, function(_, index)
      answer(index and index - 1)
    end)
  end)
end

---@param question { title: string, value: string }
---@return string|vim.NIL
function M.input(question)
  return M.await(function(answer)
    vim.ui.input({ prompt = question.title .. ': ', default = question.value }, answer)
  end)
end

---@param parameters lsp.ShowMessageParams
function M.show_message(parameters)
  local levels = { vim.log.levels.ERROR, vim.log.levels.WARN }
  vim.notify('cuhip: ' .. parameters.message, levels[parameters.type] or vim.log.levels.INFO)
end

return M
